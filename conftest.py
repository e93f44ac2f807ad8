import os

# A cache that cannot exist, so that no test, kernel or server ever downloads a data set.
os.environ["RISKVIZ_DATA"] = os.path.join(os.devnull, "none")
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
