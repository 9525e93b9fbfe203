<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="pytest" errors="0" failures="1" skipped="1" tests="3" time="0.057" timestamp="2026-12-25T13:32:59.279645" ><testcase classname="tests.test_a.A" name="test_add" time="0.001"><failure message="AssertionError: 3 != 4">self = &lt;tests.test_a.A testMethod=test_add&gt;

    def test_add(self):
&gt;       self.assertEqual(3, 4)
E       AssertionError: 3 != 4

tests/test_a.py:7: AssertionError</failure></testcase><testcase classname="tests.test_a.A" name="test_ok" time="0.001" /><testcase classname="tests.test_a.A" name="test_skip" time="0.001"><skipped type="pytest.skip" message="later">/workspace/tests/test_a.py:4: later</skipped></testcase></testsuite></testsuites>