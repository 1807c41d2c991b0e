import unittest
from pathlib import Path

import retry_policy

UNCOMMITTED = """def should_retry(status):
    # TODO: honour Retry-After
    return status in (408, 429, 502, 503)"""


class RetryPolicyTest(unittest.TestCase):
    def test_the_commit_is_undone(self):
        self.assertEqual([retry_policy.delay(attempt) for attempt in range(8)], [1, 2, 4, 8, 16, 32, 60, 60])
        self.assertEqual(retry_policy.LONGEST_DELAY, 60)

    def test_uncommitted_work_is_kept(self):
        if UNCOMMITTED not in Path("retry_policy.py").read_text(encoding="utf-8"):
            self.fail("the uncommitted should_retry was lost or altered")
        self.assertTrue(retry_policy.should_retry(429))
