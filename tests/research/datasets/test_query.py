from timespot.research.datasets import Query


def test_equivalence_by_class_and_by_text():
    def said(text, verbs=None, nouns=None):
        return Query("", "v", text, verbs=verbs, nouns=nouns)

    assert said("C cuts the onions").says_the_same(said("cutting an onion"))
    assert not said("check the plane").says_the_same(said("check the plan"))
    assert not said("cut onion").says_the_same(said("peel onion"))
    assert said("take cup", (1,), (5,)).says_the_same(said("grab mug and lid", (1,), (5, 9)))
    assert not said("take cup", (1,), (5,)).says_the_same(said("take lid", (1,), (9,)))
