"""Choose the tool that serves a request, and call it with the right arguments."""

import json
import random
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from evaluation.data.people import NAMES
from evaluation.grading import Verdict
from evaluation.instances import Instance
from evaluation.scenarios.base import INSTRUCTIONS, Scenario
from evaluation.scenarios.building import generator
from evaluation.scenarios.easy_questions import CAPITALS
from evaluation.scenarios.tool_calls import Parameter, Tool, find_calls

INSTRUCTION = "Call the one tool that serves the request. Write the call as JSON."
CITY, PERSON = Parameter("city", list(CAPITALS.values())), Parameter("contact", NAMES)
ROOM = Parameter("room", "kitchen bedroom office garage hall attic basement bathroom".split())
MINUTES, COUNT, LEVEL = Parameter("minutes", range(2, 60)), range(2, 10), Parameter("level", range(10, 100))
DAY = Parameter("day", ["today", "tomorrow"], enum=True)
UNIT = Parameter("unit", ["celsius", "fahrenheit"], enum=True)
SIZE = Parameter("size", ["small", "medium", "large"], enum=True)
DESTINATION = Parameter("destination", "Boston Sydney Toronto Mumbai".split())
TOPPING = Parameter("topping", "mushroom cheese ham onion pepperoni spinach tuna olive".split())


def _flag(name: str) -> Parameter:
    return Parameter(name, [True, False], default=False)


# Each tool with a request for it. A request's second part asks for the optional argument, and is there half the time.
REQUESTS = {
    "one_argument": [
        (Tool("get_weather", "gives the forecast", [CITY]), "Will it rain in {city}?"),
        (Tool("get_time", "gives the local time", [CITY]), "What time is it in {city}?"),
        (Tool("set_timer", "starts a countdown", [MINUTES]), "Tell me when {minutes} minutes are up."),
        (Tool("call_contact", "makes a phone call", [PERSON]), "Please phone {contact}."),
        (Tool("set_volume", "sets the loudness", [LEVEL]), "Turn the sound to {level}."),
    ],
    "several_arguments": [
        (Tool("get_temperature", "reads the weather", [CITY, UNIT]), "How warm is {city}, in {unit}?"),
        (
            Tool("book_table", "reserves a table", [PERSON, Parameter("guests", COUNT), DAY]),
            "Get us a table for {guests} {day}, under the name {contact}.",
        ),
        (
            Tool("order_pizza", "orders pizza", [TOPPING, SIZE, Parameter("count", COUNT)]),
            "I would like {count} {size} {topping} pizzas.",
        ),
        (Tool("dim_lights", "sets the brightness", [ROOM, LEVEL]), "Put the {room} lamps at level {level}."),
        (
            Tool("find_flight", "finds flights", [replace(CITY, name="origin"), DESTINATION]),
            "I need to fly to {destination} from {origin}.",
        ),
    ],
    "optional_arguments": [
        (
            Tool("set_alarm", "rings later", [MINUTES, _flag("repeat")]),
            "Ring in {minutes} minutes.| Keep repeating it.",
        ),
        (Tool("start_call", "calls someone", [PERSON, _flag("video")]), "Call {contact}.| I want it on video."),
        (Tool("find_hotel", "finds hotels", [CITY, _flag("pets")]), "Find a hotel in {city}.| My dog is coming too."),
        (
            Tool("buy_ticket", "buys train tickets", [CITY, Parameter("count", COUNT, default=1)]),
            "Get me on the train to {city}.| Make it {count} tickets in all.",
        ),
        (
            Tool("get_forecast", "gives the weather", [CITY, replace(UNIT, default="celsius")]),
            "Will it be cold in {city}?| Answer in {unit}.",
        ),
    ],
}
TOOLS = {tool.name: tool for requests in REQUESTS.values() for tool, _ in requests}


def _instance(offered: list[Tool], request: str, name: str, arguments: Mapping[str, Any]) -> Instance:
    call = json.dumps({"name": name, "arguments": arguments})
    return Instance(
        id="",
        text="\n".join(["Tools:", *(tool.describe() for tool in offered), f"Request: {request}"]),
        cue="Call:",
        references=(call,),
        solution=call,
        facts={"offered": [tool.name for tool in offered], "name": name, "arguments": arguments},
    )


_PLAY = Tool("play_song", "plays music", [Parameter("title", ["Blue Sky"]), Parameter("times", COUNT)])
EXAMPLE = replace(
    _instance([_PLAY], "Play Blue Sky 2 times.", _PLAY.name, {"title": "Blue Sky", "times": 2}), id="example"
)


def _make(rng: random.Random, subset: str) -> Instance:
    offered = rng.sample(REQUESTS[subset], 3)
    tool, wording = rng.choice(offered)
    request, _, addition = wording.partition("|")
    in_full = rng.random() < 0.5
    arguments = {
        parameter.name: True if parameter.default is False else rng.choice(parameter.values)
        for parameter in tool.parameters
        if in_full or parameter.default is None
    }
    request = (request + addition if in_full else request).format(**arguments)
    return _instance([tool for tool, _ in offered], request, tool.name, arguments)


def _comparable(arguments: Mapping[str, Any] | None) -> dict[str, Any]:
    return {
        name: value.strip().lower() if isinstance(value, str) else value for name, value in (arguments or {}).items()
    }


def _grade(instance: Instance, reply: str) -> Verdict:
    """Several different calls are no answer. A valid call may still be to the wrong tool or have the wrong values."""
    calls, facts = find_calls(reply), instance.facts
    if len(calls) != 1:
        return Verdict(None, 0.0, {"valid_call": 0.0})
    [(name, given)] = calls
    arguments = TOOLS[name].completed(given) if name in facts["offered"] else None
    right = name == facts["name"] and _comparable(arguments) == _comparable(TOOLS[name].completed(facts["arguments"]))
    shown = f"{json.dumps(name)[1:-1]}({'invalid' if arguments is None else json.dumps(arguments)})"
    return Verdict(shown[:100], float(right), {"valid_call": float(arguments is not None)})


SCENARIO = Scenario(
    name="tools",
    title="Tool calls",
    description="Choose one of three described tools, and write a JSON call to it with valid and correct arguments.",
    category=INSTRUCTIONS,
    method="open",
    # The share of the commonest call.
    chance=0.01,
    load=generator(INSTRUCTION, _make, examples=(EXAMPLE,)),
    subsets=tuple(REQUESTS),
    grouped_by="difficulty",
    shots=1,
    scored_by="the share of calls with the right tool and the right arguments",
    grade=_grade,
    max_tokens=96,
    # A base model writes these when it starts on another request.
    stop=("\nTools:", "\nRequest:"),
)
