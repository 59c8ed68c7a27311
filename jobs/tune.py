"""`crackdist tune` as a Ray job.

ray job submit --working-dir . -- python jobs/tune.py --data s3://bucket/labelled --out s3://bucket/search
"""

from crackdist.cli.main import main

if __name__ == "__main__":
    main("tune")
