"""The words that tell how a reply uses an answer. The lists are model-written, and fullest for English."""

# ruff: noqa: RUF001
import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


COPULAS = _words("is are was were be been am ist sind fue это 是")
AUXILIARIES = COPULAS | _words("do does did has have had will would shall should can could may might must")
SUBJECTS = _words("i you we they he she it there")
PREPOSITIONS = _words("in on at by from with within into as of to for about around per via")
# The commonest words of English and of other languages, which tell them apart.
ENGLISH = _words("the what which who whom whose when where why how is are was does do did of can you my to it and for")
FOREIGN = _words(
    """der die das den dem des ein eine einer einem einen eines im von vom zu zum zur mit auf und aus bei wie etwa war
    es son era wer wo wann welche welcher el la los las un una unos unas de del al en por para con y que le les du et
    в во на с со к из у о от по и году год года في من على الى عن و سنة عام में का की के को ने से पर है हैं था थी थे और एक
    的 了 在 于 和 与 年"""
)
# They can be added to an answer, or left out of it, without changing it.
FUNCTION_WORDS = ENGLISH | AUXILIARIES | SUBJECTS | PREPOSITIONS
FUNCTION_WORDS |= _words(
    """a an that this these those its their his her our your me us them being so then also just please approximately
    roughly circa exactly each every any some many much get go use using click select"""
)
LIST_MARKS = _words(", ; and und y et и و और 、 和")
NEGATIONS = _words(
    """not no never neither nor non none nicht kein keine keinen ni pas не нет ليس ليست لا لم नहीं
    不是 并非 而非 没有 ไม่ใช่ ไม่"""
)
TRAILING_NEGATIONS = _words("नहीं")
# What follows one of these is mentioned, and is not given as the answer.
DISMISSALS = _words("unlike instead rather mistakenly wrongly misconception myth confused whether doubt unsure")
FORMERLY = _words("formerly previously")
# With one of these, a question asks how things were earlier, unless it also speaks of the present.
FORMER = _words("former previous original originally before")
PRESENT = _words("now today currently current")
QUESTION_WORDS = _words("who where when which what how why")
# They give what stands beside them another part than that of the answer: a neighbour, a runner-up or a successor.
SIDE_ROLES = _words(
    """beating beat beats defeating defeated ahead behind next beside besides near nearby neighbor
    neighboring between beneath below above alongside along opposite second third runner followed follows following
    succeeded replaced replacing replaces later afterwards earlier other others another rival compared comparison
    contrast despite similar separate separately different else otherwise meanwhile merely applies apply reserved
    narrowly influence influenced inspired considered considering"""
)
# These help to show a phrase's part in a sentence, whatever its subject.
SIGNPOSTS = _words(
    """only after before until over under like such including include includes called known named total altogether
    answer actually instead still already even too more most less first finally ultimately eventually originally
    initially usually often sometimes if once unless need needs takes took makes gives leaves comes brings means
    choose pick should up out down without through during however though specifically main note now says states"""
)
# A negation does not reach past these: "not after 30 days" affirms the 30 days.
NEGATION_ENDS = _words(
    "after until than before beyond past unless except without exceed only worry hesitate forget and so just problem"
)
# Just before a word, they make it mean something else.
REVERSALS = _words("counter anti un semi partially partly")
CONTRASTS = _words("but however although though whereas while because since which sondern aber pero sino но а 而是 但")
ALTERNATIVES = _words("or / maybe perhaps possibly alternatively oder ou или либо او ام या 或者 或 还是 หรือ")
# With one of these, what follows an "or" is another name for the same thing.
ALIASES = _words("called known named termed referred aka simply specifically precisely formally officially")
CORRECTIONS = _words("actually correction wait mean meant")
CONCLUSIONS = _words("so therefore thus hence total altogether leaves leaving = ≈")
REJECTIONS = _words("wrong incorrect false outdated untrue previous former replaced discontinued")
# In "moved from X to Y", X is no longer the answer.
CHANGES = _words("moved switched changed raised increased reduced lowered cut extended grew rose fell dropped")
CONDITIONS = _words("if when once unless")
# A question with one of these asks for a limit, so "over $50" gives "$50".
LIMITS = _words("maximum max minimum min limit threshold spend qualify free need must")
ENDINGS = _words("close closes closing end ends finish finishes until")
# The words of one kind are rivals of each other.
KINDS = (
    _words("monday tuesday wednesday thursday friday saturday sunday"),
    _words("january february march april june july august september october november december"),
    _words("red orange yellow green blue purple pink brown black white grey gray"),
)
YES = _words("yes yeah yep true correct ja si oui да نعم हाँ")
NO = _words("no nope false incorrect nein non нет لا नहीं")
# After one of these, a yes or a no is not the reply's own: "tap Yes", "members voted no".
QUOTING = _words("if vote voted select tap tick click press show")
# They open a reply to any question, so they mean yes only when nothing else says so.
ASSENT = _words("absolutely certainly definitely indeed sure course")
# They stand for a yes or a no.
VERDICTS = _words("allowed possible available accepted supported eligible")
NOTHING = _words("none nothing zero free 0 $0 $0.00 0%")
DOUBTS = _words("depends whether maybe perhaps")
IGNORANCE = re.compile(
    r"\b(?:not|no) (?:\w+ ){0,3}?(?:know|sure|certain|information|idea|find|say|tell|confirm)\b(?!.* but )"
)
# A clause with one of these is addressed to the reader, and gives no answer.
PLEASANTRIES = _words("hi hello hey dear greetings thanks thank welcome")
COURTESIES = ASSENT | PLEASANTRIES | CORRECTIONS
COURTESIES |= _words(
    """oh good great excellent nice interesting easy morning afternoon evening question asking reaching out contacting
    happy glad help helps hope let know check see look think believe sorry unfortunately afraid apologies okay ok well
    here answer final short quick news problem worries regards best cheers sincerely kind team support customer friend
    again today anything else more need right really simple understood noted delighted pleasure done alright probably
    likely currently now called named located known assist clarify"""
)
# Next to a name, they make it the name of something else: "York" and "New York".
QUALIFIERS = _words(
    "new north south east west northern southern eastern western vice anti ex plus pro max mini ultra lite jr "
    "ii iii iv v vi vii viii"
)
# The last word of such a name is no surname.
GROUPS = _words("states kingdom union nations city united republic empire party company band brothers boys army")
WHO = _words("who whom whose wer wen wem quien кто кого кем من किसने कौन")
# They change what a number means, so a reply may not leave them out.
MODIFIERS = _words("bc bce ago before after off later earlier")
TITLES = _words("mr mrs ms miss dr sir saint st president king queen general lord professor captain pope mount mt")
ABBREVIATIONS = _words("mr mrs ms dr st mt jr sr inc ltd co vs approx etc prof")
# A word's stem is what is left without them.
ENGLISH_ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|ing|ed|es|(?<!s)s|e|y)$")
FOREIGN_AFFIX = re.compile(
    r"^(?:[وبلف]?ال|لل)(?=\w{2})"
    r"|(?<=\w{3})(?:e[nmrs]?|[aos]s?|n|[аяыи]ми|[ое]го|[ое]му|[аеиоуыэюя]{1,2}[мхв]?|ь|ا)$"
)
# Each is rewritten before the words are compared.
REWRITES = {
    r"\b(?:can't|cannot|unable to)\b": "can not",
    r"\bwon't\b": "will not",
    r"n't\b": " not",
    r"(?<=\w)'(?:s|re|ll|ve|d|m)\b": "",
    r"\b(?:prohibited|forbidden|banned|disallowed)\b": "not allowed",
    r"\bpermitted\b": "allowed",
    r"\b(?:un|non|in)(?=available|refundable|eligible|limited|supported|valid|transferable)": "not ",
    r"\b(?:free of charge|(?:at )?no (?:extra |additional )?(?:charge|cost))\b": "free",
    r"\banything but\b": "not",
    r"\b(?:but |and )?it (?:could|might|may) also be\b": "or",
    r"\b(?:but it (?:could|might|may) be|unless it is)(?= (?-i:[A-Z]))": "or",
    r"(?<=[a-z])-free\b": " -free",
    r"\bfeel free\b": "please",
    r"\bused to be\b": "formerly",
    r"\b(?:many|some|people|often|might|may)(?: people)? (?:think|thought|say|assume|believe|guess)\b": "mistakenly",
    r"\bnot (?:be |take )?(?:more|larger|bigger|longer|heavier) than\b": "at most",
    r"(?<=\d) an? (?=(?:hour|day|week|month|year)\b)": " per ",
    r"\bmonthly\b": "per month",
    r"\b(?:yearly|annually)\b": "per year",
    r"(?:(?<=[nsr]day)|(?<=friday))s\b": "",
    r"\bat or (?:under|below)\b": "at most",
    r"\bthat is right\b|^that right\b": "correct",
    r"\be-mail": "email",
    r"\b(no)-(?=show)": r"\1",
    r"\b(alumin)ium": r"\1um",
    r"\b(sul)ph": r"\1f",
    r"\b(colo|flavo|hono|labo|harbo|neighbo|behavio)ur": r"\1r",
    r"\b(cent|theat|fib)re(?=s?\b)": r"\1er",
    r"\btwice\b": "2 times",
    r" & ": " and ",
}
