import os

# Set before NumPy loads, here or in a kernel: more threads only slow these small problems down.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

pytest_plugins = ["pytester", "tests.prose.plugin"]
