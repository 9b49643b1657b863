"""The audit, and the questions that come before and after it.

The package is not called `audit`, because that would hide the public function of that name.
"""
