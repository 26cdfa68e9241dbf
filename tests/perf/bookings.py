"""An invented task that is not classification: four fields to take from a message that books a table."""

import csv
import json
import random

PROMPT = (
    "Take the booking from a restaurant guest's message. Reply with JSON alone, with the keys "
    "name, guests (a number), day (the weekday in full) and time (24-hour, such as 19:30)."
)
SIZES = {"train": 60, "validation": 24, "holdout": 40}
NAMES = [
    "Abara",
    "Berg",
    "Costa",
    "Dubois",
    "Endo",
    "Farah",
    "Greco",
    "Haas",
    "Ito",
    "Jansen",
    "Kovac",
    "Lind",
    "Mori",
    "Novak",
    "Osei",
    "Park",
    "Quinn",
    "Rossi",
]
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
NUMBERS = ["two", "three", "four", "five", "six", "seven", "eight"]
FORMS = [
    "Table for {guests} on {day} at {time}, please. The name is {name}.",
    "Hi, {name} here. Could we come {day} around {time}? There will be {guests} of us.",
    "{day} {time}, {guests} people, under {name}. Thanks!",
    "We had {other_day} in mind, but make it {day}. {guests} guests at {time}. Regards, {name}",
    "My colleague {other_name} recommended you. Please put {name} down for {guests} at {time} on {day}.",
    "Is {time} free this {day}? It is me and {others} friends. - {name}",
]


def _row(rng):
    name, other_name = rng.sample(NAMES, 2)
    day, other_day = rng.sample(DAYS, 2)
    guests = rng.randint(3, 8)
    hour = rng.randint(5, 9)
    minutes = rng.choice(["00", "30"])
    spoken_time = f"{hour}pm" if minutes == "00" else f"{hour}.30 pm"
    message = rng.choice(FORMS).format(
        name=name,
        other_name=other_name,
        day=rng.choice([day, day[:3]]),
        other_day=other_day,
        guests=rng.choice([guests, NUMBERS[guests - 2]]),
        others=NUMBERS[guests - 3],
        time=rng.choice([spoken_time, spoken_time, f"{hour + 12}:{minutes}"]),
    )
    return message, json.dumps({"name": name, "guests": guests, "day": day, "time": f"{hour + 12}:{minutes}"})


def write(folder):
    """Return the path of the cases. The prompt is beside them."""
    rng = random.Random(0)
    path = folder / "bookings.csv"
    path.with_suffix(".md").write_text(PROMPT)
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["input", "expected", "split"])
        table.writerows([*_row(rng), split] for split, size in SIZES.items() for _ in range(size))
    return path
