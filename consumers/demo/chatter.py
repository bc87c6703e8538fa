"""Sentences about nothing: templates of function words, filled with independent Zipf samples."""

import random
from functools import cache
from itertools import product

ZIPF_OFFSET = 12
"""The word of rank ``r`` has a probability proportional to ``1 / (r + ZIPF_OFFSET)``."""

# Each list starts with its most frequent words, and includes words that stories also use.
NOUNS = """
day time friend coffee night morning home work week dog cat weekend music phone dinner lunch movie
book birthday sister brother school class game house car train city song kitchen garden pizza tea
cake water bus rain party job family office beach bed shop street ticket photo holiday team road
homework jacket haircut laundry gym picnic bicycle neighbour cousin sofa blanket pillow dream nap
snack soup pasta salad cheese bread honey apple banana mango cookie chocolate podcast novel puzzle
guitar piano playlist selfie email meeting deadline desk printer umbrella scarf wallet mirror
shower bridge fire cup bank market moon sun library bakery museum festival screen battery traffic
station camera window coat roof boat farm village crowd candle password record price stage river
teacher doctor driver boss uncle grandma toddler landlord roommate dentist barber plumber waiter
sandwich burger noodle curry pancake waffle muffin lemon onion tomato carrot pepper biscuit yogurt
kettle toaster fridge oven spoon bowl bottle basket drawer carpet curtain ladder hammer bucket lamp
notebook pencil poster postcard parcel receipt calendar suitcase passport helmet sweater slipper
rabbit parrot goldfish hamster squirrel pigeon spider puppy kitten pony turtle cactus tulip hedge
lecture exam essay project interview wedding concert comedy cartoon sequel episode chapter recipe
balcony attic garage hallway cafe cinema airport island forest meadow puddle sunset breeze storm
"""
ADJECTIVES = """
good new happy little great old nice bad big tired funny long weird lovely busy late early cold hot
lazy quiet loud silly lucky cosy bored hungry sleepy perfect awful sweet tiny huge free strange
cheap fancy messy fresh warm slow quick proud sad calm brave clumsy grumpy gentle shiny rusty spicy
salty soggy crispy fluffy sticky dusty noisy empty heavy bright dark green blue yellow purple pink
closed missing broken stuck amazing massive total daring healthy solid steep stubborn packed shy
awkward cheerful curious dizzy eager elegant fierce foggy frozen gloomy golden handy humble jolly
"""
VERBS = """
love need want miss like make find watch buy try hate read bring clean cook fix share remember
forget borrow paint draw carry choose visit call wash pack order open close keep lose sell swap
hide move build bake enjoy finish start cancel check count save search launch strike vote rescue
admire arrange avoid collect decorate deliver describe explain fetch fold follow guess hug ignore
imagine invite juggle measure mend notice polish prefer rent replace return sketch sort trust wrap
"""
ADVERBS = """
really just still finally honestly totally actually always never probably maybe literally almost
seriously definitely usually suddenly secretly barely simply happily quietly rarely somehow gladly
"""
ONSETS = """
Al Ash Bar Bel Bram Brin Cal Car Col Dal Dor Dun El Fair Fen Gar Glen Hal Har Hol Kel Kin Lan Lin
Mar Mel Mor Nor Oak Pem Pen Ran Red Ros Sal Sel Stan Tal Thorn Tor Val Wel Wil Win Yar
"""
MIDDLES = "|a|e|i|o|en|er|in|ing|el|ar|is"
TOWN_ENDINGS = "wick ford ton bury mouth field dale haven stead combe worth holm"
NAME_ENDINGS = "a ia o ette ina ius ez son sky ani ard ov"
COMPOUND_PREFIXES = """
sun moon star rain snow wind sea sand wood stone iron silver paper sugar butter ginger berry corn
night day house farm book tea milk foot hand head back side over under super mini micro mega retro
"""

TEMPLATES = (
    "I {adverb} {verb} my {adjective} {noun}",
    "Why is the {noun} so {adjective}?",
    "My {noun} and my {noun} are both {adjective}",
    "Had to {verb} the {noun} before the {noun}",
    "{name} has the most {adjective} {noun}",
    "Can we {verb} the {noun} in {town}?",
    "That {noun} was {adverb} {adjective}",
    "All I do is {verb} this {noun} and {verb} that {noun}",
    "Off to {town} with {name} and the {adjective} {noun}",
    "Should I {verb} the {noun} or the {noun}?",
    "No {noun}, no {noun}, only my {adjective} {noun}",
    "You can {adverb} {verb} your own {noun}",
    "The {adjective} {noun} is under the {noun} again",
    "Who will {verb} the {noun} for {name}?",
    "Such a {adjective} {noun}",
    "Too {adjective} to {verb} any {noun}",
)
BOT_TEMPLATES = {
    "weather_mast": "Mast reading: wind {number} km/h, humidity {number}%, {adjective} in {town}",
    "deal_finder": "Deal alert! Save {number}% on this {adjective} {noun}, coupon inside #discount",
}


class Chatter:
    """Samples words and sentences. Indexing by a template's field name samples one word."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._words = build_word_lists()

    def __getitem__(self, field: str) -> str:
        words = self._words[field]
        rank = ZIPF_OFFSET * ((1 + len(words) / ZIPF_OFFSET) ** self._rng.random() - 1)
        return words[min(int(rank), len(words) - 1)]

    def sample_sentence(self) -> str:
        sentence = self._rng.choice(TEMPLATES).format_map(self)
        return sentence if sentence.endswith("?") else sentence + self._rng.choice("..!")

    def sample_rare_word(self, field: str) -> str:
        """Sample uniformly, which nearly always gives a word from the tail."""
        return self._rng.choice(self._words[field])


@cache
def build_word_lists() -> dict[str, list[str]]:
    """Return the words for each template field by rank: about 25,000, most of them generated."""
    nouns = NOUNS.split()
    syllables = (ONSETS.split(), MIDDLES.split("|"))
    return {
        "noun": nouns + _combine_parts(COMPOUND_PREFIXES.split(), nouns),
        "adjective": ADJECTIVES.split() + _combine_parts(nouns, ["ish", "like", "less"]),
        "verb": VERBS.split() + _combine_parts(["re", "un", "over", "out"], VERBS.split()),
        "adverb": ADVERBS.split(),
        "town": _combine_parts(*syllables, TOWN_ENDINGS.split()),
        "name": _combine_parts(*syllables, NAME_ENDINGS.split()),
        "number": [str(number) for number in range(5, 100)],
    }


def _combine_parts(*parts: list[str]) -> list[str]:
    words = ["".join(combination) for combination in product(*parts)]
    random.Random(0).shuffle(words)
    return words
