"""Lists of steps as people type, paste and save them."""

import openpyxl
import pytest

from timespot import TimespotError
from timespot.notes.step_lists import MAX_STEPS, as_steps, pasted_steps

RECIPE = ["Boil the water", "2 spoons of tea, heaped", "1.5 cups of milk", "Stir"]


def listed(*markers, end="\n"):
    return "".join(f"{marker}{step}{end}" for marker, step in zip(markers, RECIPE, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        listed("", "", "", ""),
        "\ufeff" + listed("1. ", "2. ", "3. ", "4. ", end=" \r\n\r\n"),
        listed("1)", "(2) ", "3 - ", "4:\t", end="\r"),
        listed("1.", "2. ", "3. ", "4."),
        listed("Step 1: ", "STEP 2 ", "step 3. ", "#4 "),
        listed("Step 1\n", "Step 2:\n", "3.\n", "Step 4\n"),
        listed("- ", "* ", "•\t", "- [x] "),
        listed("a) ", "b. ", "(iii) ", "1.2. "),
        listed("1 ", "2 ", "3 ", "4 "),
        listed("1\t", "2\t", "3\t", "4\t"),
        listed("", "2. ", "3. ", "4. "),
        listed("1. ", "", "- ", "4) "),
        "Tea for two\n===========\n" + listed("1. ", "2. ", "3. ", "4. "),
        "# Tea\n" + listed("", "Then:\n", "---\n", ""),
        listed("1. ", "2. ", "3. ", "4. ").replace("the water", "\n   the water"),
        listed("", "", "", "").replace(RECIPE[1], f'"{RECIPE[1]}"'),
    ],
)
def test_a_list_reads_the_same_however_it_is_typed(tmp_path, text):
    (tmp_path / "steps.txt").write_bytes(text.encode())
    assert as_steps(tmp_path / "steps.txt") == RECIPE


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('Step,Description\r\n1,Crème brûlée\r\n2,"Stir, then wait"\r\n', "cp1252"),
        ('Tea\nExported on,Monday\n\nNo,Step,Minutes\n1,Crème brûlée,5\n2,"Stir, then wait",1\n', "utf-8"),
        ("Step;Was\n1;Crème brûlée\n2;Stir, then wait\n", "utf-8"),
        ("sep=;\r\n1;Crème brûlée;;\r\n2;Stir, then wait;;\r\n", "utf-8-sig"),
        ("Task\tWho is to do it\r\nCrème brûlée\tthe cook and the cook's mate\r\nStir, then wait\t\r\n", "utf-16"),
        ("Steps\r\nCrème brûlée\r\n\x1b[32mStir, then wait\x1b[0m\r\n", "utf-16-le"),
    ],
)
def test_a_list_from_a_spreadsheet(tmp_path, text, encoding):
    (tmp_path / "steps.csv").write_bytes(text.encode(encoding))
    assert as_steps(tmp_path / "steps.csv") == ["Crème brûlée", "Stir, then wait"]


def test_a_list_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Tea for two"], ["#", "Step"], *enumerate(RECIPE, start=1)):
        book.active.append(row)
    book.create_sheet("About", 0).append(["Exported on Monday"])
    book.save(tmp_path / "steps.xlsx")
    assert as_steps(tmp_path / "steps.xlsx") == RECIPE


@pytest.mark.parametrize(
    "steps",
    [["1 egg, beaten", "3 onions"], ["2-3 minutes of stirring", "10:30 break"], ["A bolt goes in", "I tighten it"]],
)
def test_words_and_amounts_are_not_taken_for_numbering(tmp_path, steps):
    (tmp_path / "steps.txt").write_text("\n".join(steps))
    assert as_steps(tmp_path / "steps.txt") == steps


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n - \n1.\n", "no steps"),
        (b"PK\x03\x04\0\0Stir", "not plain text"),
        (b"{\\rtf1 Stir}", "plain text"),
        (b"Stir\n" * (MAX_STEPS + 1), "more than 500"),
        (b"Stir\n" + b"x" * 2001, "Step 2: .* limit"),
        (b"x" * 2**21, "over 1 MiB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_list_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "steps.txt").write_bytes(content)
    with pytest.raises(TimespotError, match=f"steps.txt.*{message}"):
        as_steps(tmp_path / "steps.txt")


@pytest.mark.parametrize(
    "text",
    [
        "Tea\nServes 2\nIngredients\n- water\n- 2 spoons of tea\nMethod\n" + listed("", "", "", ""),
        "# Tea\n## Ingredients (for two)\n1. water\n2. milk\n**Directions**\n" + listed("1. ", "2. ", "3. ", "4. "),
        "Ingredients:\n1.5 cups of milk\nwater\n\n" + listed("1. ", "2. ", "3. ", "4. "),
        "Zutaten für 2 Tassen\n2 EL Tee\nwater\nZubereitung\n" + listed("", "", "", ""),
        "Method\n" + listed("", "", "", "") + "Ingredients\nwater\n2 spoons of tea\n",
        "Tea\n\n500ml water\n½ cup of milk\nsugar\n" + listed("1. ", "2. ", "3. ", "4. "),
        "Tea\nIngredients\n1x2x\n▢ water\nEquipment\n▢ a pot\nInstructions \n"
        + listed("step 1\n", "step 2\n", "step 3\n", "step 4\n")
        + "Cook's Note:\nIt keeps.\nNutrition Facts (per serving)\n12 Calories",
        "Ingredients\nwater\nMethod\n" + listed("", "", "Ingredients for the milk\nmilk\nMethod\n", ""),
    ],
)
def test_a_recipes_ingredients_are_no_steps(text, caplog):
    assert pasted_steps(text) == RECIPE
    assert "not steps: " in caplog.text and "water" in caplog.text


@pytest.mark.parametrize(
    "form",
    [
        "{} {} {}",
        "1. {} 2. {} 3. {}",
        "Method:\n{} {} {}",
        "{}\xa0{}\u2003{}",
        "**Step 1:** {}\n**Step 2:** {}\n**3.** {}",
        "Grandma's bread\n\n{} {} {}",
        "Ingredients: flour, salt. Method: {} {} {}",
        "Bread\nYou will need\nflour\nsalt\n{} {} {}",
        "Bread\nOur favourite.\n\n500 g flour\n1 1/2 tsp salt\nwater\n\n{}\n{}\n{}",
        "Heat the oven to 180. Add 1.5 tsp. of salt! Stir\nfor approx. 5 minutes.",
    ],
)
def test_a_paragraph_gives_a_step_for_each_sentence(form):
    steps = ["Heat the oven to 180.", "Add 1.5 tsp. of salt!", "Stir for approx. 5 minutes."]
    assert pasted_steps(form.format(*steps)) == steps


@pytest.mark.parametrize(
    "text",
    [
        *("1\n2\n3\n", "1,0:05\n2,0:09\n", "id;start;end\n1;5;9\n2;9;12\n", "Step\n1\n2\n", "No,Step,Minutes\n"),
        *("id,video,start\n1,walk.mp4,5\n2,walk.mp4,9\n", "Step,Time,Done\n1,5 min,yes\n2,30s,no\n", "id\n1\n2\n"),
    ],
)
def test_a_table_without_text_is_refused(tmp_path, text):
    (tmp_path / "steps.csv").write_text(text)
    with pytest.raises(TimespotError, match=r"steps\.csv: There are no steps.*a column of text"):
        as_steps(tmp_path / "steps.csv")


@pytest.mark.parametrize(
    "text",
    [
        "boil the water. add 2 tsp. of tea. stir",
        "boil the water; add 2 tsp. of tea; stir",
        "1) boil the water 2) add 2 tsp. of tea 3) stir",
        "Ingredients\n- water\n- 2 spoons of tea\n- a cup\n\nboil the water\nadd 2 tsp. of tea\nstir",
    ],
)
def test_steps_without_capitals(text):
    assert [step.rstrip(".") for step in pasted_steps(text)] == ["boil the water", "add 2 tsp. of tea", "stir"]


def test_a_step_may_speak_of_ingredients_or_notes():
    steps = ["Ingredients go in the bowl", "Notes", "Preparation of the tin takes a while", "Bake"]
    assert pasted_steps("\n".join(steps)) == steps


@pytest.mark.parametrize(
    "text",
    [
        "2 eggs into the bowl\n200 g flour into the bowl\nWhisk it all.\nPour it out.",
        "Check that the machine is off and the key is out\nopen the guard\nRemove the blade. Wrap it\nclose it",
        "Setup:\nwash hands\nput on gloves\nProcedure:\ncut the wire\nCleanup:\nsweep",
    ],
)
def test_a_typed_list_is_neither_a_recipe_nor_a_paragraph(text):
    assert pasted_steps(text) == [line for line in text.split("\n") if not line.endswith(":")]


def test_ingredients_with_no_method_are_refused():
    with pytest.raises(TimespotError, match=r"cannot be told from its ingredients.*'Method'"):
        pasted_steps("Ingredients\nwater\ntea\nboil\nstir")
