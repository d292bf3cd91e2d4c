"""The module that the scripts of PythonEnginePerScript import."""


def quote(kilograms):
    return 4 + 2 * max(kilograms, 1)
