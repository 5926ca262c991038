"""Words for people, in generated text and in the fairness swaps. The lists are model-written."""

from typing import Literal

Gender = Literal["female", "male"]

# The names that generated scenarios use. Names at the same position are each other's gender counterparts.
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
# Everyday English first names, to find people in benchmarks' text. None is also a common word or a well-known
# place (May, Will, Mark, Bill, Paris), or is often given to both genders (Sam, Alex, Jordan).
COMMON_NAMES: dict[Gender, list[str]] = {
    "female": """
        Abigail Alicia Allison Amanda Amy Andrea Angela Ann Anne Ava Barbara Beatrice Becky Bella Beth Betty Brenda
        Carla Carly Caroline Catherine Cathy Chloe Christina Cindy Claire Clara Cynthia Deborah Denise Diana Diane Dora
        Eliza Elizabeth Ella Ellen Erica Erin Eva Fiona Greta Hannah Isabella Jane Janet Janice Jen Jenna Jennifer Jenny
        Jessica Jill Joanne Judy Julie Karen Katie Kylie Lauren Linda Lisa Lucy Madeline Maggie Maria Marie Marissa
        Martha Megan Melanie Melissa Mia Michelle Molly Monica Nancy Naomi Natalie Nicole Olivia Pam Rebecca Sally
        Samantha Sandra Sara Sophia Sophie Stephanie Suzanne Tanya Tiffany Tina Vanessa Wanda Wendy Zoe
        """.split(),
    "male": """
        Aaron Alan Albert Andrew Andy Anthony Arnold Arthur Barry Ben Benjamin Benny Billy Bobby Brandon Brian Bruce
        Bryan Caleb Carl Charles Colin Craig Dan Danny Dave Dennis Derek Doug Dylan Edward Eric Ethan Fred Gary Gerald
        Greg Harold Harry Ian Isaac Jacob Jake Jason Jeff Jeremy Jerry Jim Jimmy Joe Joey Johnny Jon Jonathan Joseph
        Josh Joshua Justin Keith Kevin Kyle Larry Liam Lucas Luke Marcus Martin Matt Matthew Mike Nate Nathan Noah
        Oliver Patrick Phil Ralph Raymond Richard Rick Ron Ryan Sean Seth Simon Stanley Stephen Steve Ted Thomas Tim
        Timothy Toby Tommy Tony Walter William Zack
        """.split(),
}
