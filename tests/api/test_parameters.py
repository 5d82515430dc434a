from gayau.api.parameters import documented, run_choices


def test_shared_keywords_are_documented_unless_the_function_describes_them_itself():
    @documented
    def run(card, stake=None, end=None):
        """Run.

        Args:
            card: A race card.
            end: The last race day.
        """

    described = [line.split(":")[0].strip() for line in run.__doc__.splitlines()[3:]]
    assert described == ["card", "end", "stake"]
    assert "end: The last race day." in run.__doc__


def test_only_the_keywords_of_a_run_are_picked():
    assert run_choices({"stake": 10, "card": "card.csv"}) == {"stake": 10}
