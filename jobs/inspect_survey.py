"""`crackdist inspect` as a Ray job.

ray job submit --working-dir . -- python jobs/inspect_survey.py s3://bucket/photos --out s3://bucket/results
"""

from crackdist.cli.main import main

if __name__ == "__main__":
    main("inspect")
