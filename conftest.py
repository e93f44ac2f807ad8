import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"


def pytest_configure():
    from riskviz.data.real import forbid_downloads, lidar_is_cached

    # No test, kernel or server may download a data set. A cached file never is again.
    if not lidar_is_cached():
        forbid_downloads()
