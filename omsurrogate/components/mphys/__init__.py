"""What stands in for a 3D solver's MPhys builder, on a surface that is one cell thick."""

try:
    import mphys  # noqa: F401
except ImportError as error:
    raise ImportError(
        "omsurrogate.mphys needs MPhys. Install it with `pip install mphys mdolab-baseclasses`."
    ) from error
