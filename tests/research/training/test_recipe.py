import pytest

from timespot import TimespotError
from timespot.research.training.recipe import load_recipe


def test_recipes_extend_and_refuse_unknown_keys(tmp_path):
    (tmp_path / "r.toml").write_bytes(b'\xef\xbb\xbfextends = "cone"\r\n[train]\r\nepochs = 7\r\n')
    recipe = load_recipe(tmp_path / "r.toml", {"window": 20})
    assert (recipe.train.epochs, recipe.train.decay, recipe.settings.window) == (7, "cosine", 20)
    for overrides, message in (({"train.epoch": 1}, "Did you mean train.epochs"), ({"epochs": 0}, "greater than 0")):
        with pytest.raises(TimespotError, match=message):
            load_recipe("cone", overrides)


@pytest.mark.parametrize("key", ["stretch", "model.stretch"])
def test_a_key_that_is_like_none_gets_the_list_of_keys(key):
    with pytest.raises(TimespotError, match=f"Unknown recipe key {key}. Known: .*model.crop"):
        load_recipe("spotter", {key: 0})


def test_a_recipe_without_a_method_is_told_how_to_name_one(tmp_path):
    (tmp_path / "r.toml").write_text("[train]\nepochs = 7\n")
    with pytest.raises(TimespotError, match=r"names no method\. Begin it with extends"):
        load_recipe(tmp_path / "r.toml")


def test_a_misspelled_key_without_its_table_gets_a_hint():
    with pytest.raises(TimespotError, match=r"Did you mean train\.epochs"):
        load_recipe("spotter", {"epoch": 1})
