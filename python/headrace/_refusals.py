"""Why things cannot be traced, and what to write instead."""

_UNKNOWN = "a traced value stands for every row, so"
_PYTHON = "or run the function on real values with map_python"

BOOL = (
    f"{_UNKNOWN} it cannot decide an `if`, `while`, `and`, `or`, `not`, `in`, min() or max(). "
    f"Use ops.where or ops.cond, the operators & | ~, np.minimum or np.maximum, {_PYTHON}"
)
NUMBER = (
    f"{_UNKNOWN} it cannot become a Python number. Use .astype to convert, NumPy's functions in "
    f"place of math's, ops.to_number for text, {_PYTHON}"
)
INDEX = (
    f"{_UNKNOWN} it cannot be a Python index or size. Use ops.gather(array, value) to index a list "
    f"or an array, ops.map_fn over ops.arange to loop, ops.full or ops.random_* to make an "
    f"array, {_PYTHON}"
)
ARRAY = (
    f"{_UNKNOWN} it cannot become a real array, for NumPy or another library. Use "
    f"ops.gather(array, value) for array[value], np.stack for np.array([a, b]), "
    f".astype for np.float32(value), ops.random_permutation to shuffle, {_PYTHON}"
)
HASH = (
    f"{_UNKNOWN} it cannot be looked up in a dict or a set. Use hr.Vocabulary for words, "
    f"ops.gather for numbers, np.isin to test membership, {_PYTHON}"
)
TEXT = (
    f"{_UNKNOWN} it cannot become a Python string. Use ops.join or + to build text, "
    f"ops.read_file to open a path, print(repr(value)) to debug, {_PYTHON}"
)
CONTAINS = (
    f"{_UNKNOWN} `in` cannot search it. Use np.any(value == item) for an array, "
    f"ops.regex_replace for text, {_PYTHON}"
)
LOOP = (
    "the length of this value varies, so it has no len() and cannot be looped over or unpacked. "
    f"Use ops.map_fn to loop, ops.length to measure, subscripts to take parts, {_PYTHON}"
)
ASSIGN = (
    "a traced value cannot be changed in place. Build a new one with ops.where or ops.concat, "
    f"{_PYTHON}"
)
STALE = (
    "this value was changed in place, through another name or a view, at {}. That change would be "
    "lost here: write `x = x + y` in place of `x += y`, and pass the result on"
)
VARIABLE = "a variable cannot be assigned while tracing: that would happen once, not for each row"
FOREIGN = f"a traced value went to code that needs a real one ({{}}). Use headrace.ops, {_PYTHON}"
UNSUPPORTED = f"{{}} cannot be traced. Write it with other NumPy functions or ops, {_PYTHON}"
OUT = (
    "out= cannot be traced, and nor can `array += value` on a real array. Use the result, as in "
    f"`array = array + value`, {_PYTHON}"
)

_FROZEN = "would be frozen into one constant for all rows"
_DRAWS = f"Use ops.random_uniform and the other ops.random_* functions, {_PYTHON}"
DRAW = f"a draw from {{}} {_FROZEN}. {_DRAWS}"
CLOCK = f"the time {_FROZEN}. Read it outside the function, {_PYTHON}"
UNSTEADY = (
    "the function did something different when it was traced again, so it depends on a counter, a "
    f"clock or a random draw, which {_FROZEN}. Use enumerate() or an hr.Variable to count. {_DRAWS}"
)
