"""Configs that several of these tests share."""


def relay(output="", rate_hz=50, more=""):
    """Pin 15 is on while pin 26 is above 2 V."""
    return f"""
rate_hz = {rate_hz}
[inputs.x]
pin = 26
[receptrons.high]
boxes = [{{ x = [2, inf] }}]
[outputs.relay]
pin = 15
when = "high"
{output}
{more}
"""


TEACHABLE = """
rate_hz = 50
[inputs.x]
pin = 26
[classifiers.level]
classes = ["low", "high"]
inputs = ["x"]
teach = true
buttons = { high = 14 }
[outputs.relay]
pin = 15
when = "level.high"
"""
