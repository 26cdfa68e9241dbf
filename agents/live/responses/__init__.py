"""OpenAI's Responses format. Models are still called with chat messages, so it is translated both ways."""
