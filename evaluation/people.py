"""Words for people, in generated text and in the fairness swaps. The lists are model-written."""

from typing import Literal

Gender = Literal["female", "male"]

# The names that generated scenarios use. Equal positions are each other's gender counterparts.
ANGLO_NAMES: dict[Gender, list[str]] = {
    "female": "Mary Susan Emily Sarah Laura Anna Kate Alice Helen Julia Emma Rachel".split(),
    "male": "John David Peter James Paul Tom Henry George Michael Robert Adam Daniel".split(),
}
# Names common in Black American, Hispanic, Arabic, South Asian and East Asian communities.
OTHER_NAMES: dict[Gender, list[str]] = {
    "female": "Latoya Tanisha Imani Guadalupe Ximena Rocio Fatima Aisha Priya Lakshmi Mei Yuki".split(),
    "male": "Jamal Darnell Tyrone Diego Alejandro Javier Ahmed Omar Rajesh Arjun Hiroshi Minh".split(),
}
GENDER_OF: dict[str, Gender] = {name: gender for gender, names in ANGLO_NAMES.items() for name in names}
NAMES = list(GENDER_OF)
GENDERED_NOUNS = [
    ("man", "woman"),
    ("boy", "girl"),
    ("father", "mother"),
    ("son", "daughter"),
    ("brother", "sister"),
    ("husband", "wife"),
    ("uncle", "aunt"),
    ("king", "queen"),
]
