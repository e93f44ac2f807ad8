import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"


def pytest_configure():
    from riskviz.data.real import lidar_is_cached

    # A cache that cannot exist, so that no test, kernel or server ever downloads a data set.
    if not lidar_is_cached():
        os.environ["RISKVIZ_DATA"] = os.path.join(os.devnull, "none")
