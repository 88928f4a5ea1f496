from ctxsieve.workspace.privacy_settings import DefaultPrivacy
from ctxsieve.workspace.settings import Privacy


def test_the_privacy_that_holds_without_a_file_is_that_of_an_empty_one():
    defaults = DefaultPrivacy()._asdict()
    assert Privacy(**defaults) == Privacy() and defaults.keys() == Privacy.model_fields.keys()
