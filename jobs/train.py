"""`crackdist train` as a Ray job.

ray job submit --working-dir . -- python jobs/train.py --data s3://bucket/labelled --out s3://bucket/run
"""

from crackdist.cli.main import main

if __name__ == "__main__":
    main("train")
