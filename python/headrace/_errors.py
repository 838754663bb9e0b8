"""The exceptions. Each message names the file and line that defined the failing step."""


class Error(Exception):
    """The base of Headrace's own exceptions."""


class TraceError(Error):
    """A function cannot be compiled as it is written."""


class SpecError(Error):
    """Types, shapes, devices or arguments are wrong. Raised when the plan is built."""


class DataError(Error):
    """A file or a row is bad."""


class ResourceError(Error):
    """A resource, runtime or device is missing, closed or in conflict."""


for _error in (Error, *Error.__subclasses__()):
    _error.__module__ = "headrace"
