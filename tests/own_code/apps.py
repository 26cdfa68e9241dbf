from agents import connections
from harness.programs.program import Program

ROUTER = """
    def run(case):
        log(case)
        return case["input"].split()[-1] if "careful" in case["prompt"] else "refund"
"""


def at_url(agent, url, **options):
    connections.set_target(agent, Program(address=url, **options).as_function(), "ada")
