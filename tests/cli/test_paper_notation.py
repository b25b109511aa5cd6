"""Paper notation on the command line."""


def test_a_pasted_formula_is_compared(simdsl):
    text = r"$J(A,B) = \frac{|A \cap B|}{|A \cup B|}$"
    result = simdsl("equivalent", text, "dice")
    assert (result.exit_code, "Proved" in result.stdout) == (0, True)


def test_a_value_goes_to_the_formulas_that_have_its_name(simdsl):
    result = simdsl("equivalent", "a/(a + b + c + N - 1 + 0*x_i)", "jaccard", "-p", "N=1", "-p", "x_i=2")
    assert (result.exit_code, "Proved" in result.stdout) == (0, True)


def test_a_refusal_marks_the_text_as_typed(simdsl):
    result = simdsl("explain", r"\sum_i x_i y_j")
    assert result.exit_code != 0
    assert "  \\sum_i x_i y_j\n             ^^^" in result.stderr
