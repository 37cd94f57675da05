"""Fixed text for measuring a backbone, independent of any data set.

Stored features and heads hold what their backbone made of these passages: never edit them.
"""

PASSAGES = (
    "The harbour authority said on Tuesday that repairs to the north pier would take at least 14 "
    "months, and that ferries would run from a temporary ramp until the work was signed off.",
    "ok so i tried the dumpling place again... still no parking, still cash only, but wow that "
    "chilli oil!! my sister ate mine AND hers lol. 4/5, would queue in the rain",
    "In conclusion, it is important to note that there are many factors to consider when making "
    "a decision. By taking the time to understand your options, you can make the best choice.",
    "We estimate the decay constant from 212 paired samples (95% CI, 0.31 to 0.47) and find no "
    "association with sediment depth after adjusting for season, salinity and grazing pressure.",
    "She had kept the key for eleven winters, long after the door it opened had been burned for "
    'warmth. "You never know," she told the goat, who did not know either.',
    "def median(values):\n    ordered = sorted(values)\n    middle = len(ordered) // 2\n"
    "    return ordered[middle] if len(ordered) % 2 else sum(ordered[middle - 1 : middle + 1]) / 2",
    "Preheat the oven to 350 degrees. In a large bowl, whisk together the flour, sugar, baking "
    "powder and salt. Add the eggs, one at a time, and mix until well combined.",
    "The tenant shall not sublet, assign or otherwise part with possession of the premises, or of "
    "any part thereof, without the prior written consent of the landlord.",
    "Am Morgen lag Nebel über dem Fluss, und die Fähre wartete, bis man das andere Ufer wieder "
    "sehen konnte. Niemand an Bord hatte es eilig.",
    "A: Did you move the blue folder? B: Which one, the fat one? A: No, the one with the receipts. "
    "B: Oh. I think the dog's lying on it. A: Since when? B: Thursday, give or take.",
    "The city is the largest in the country and the seat of its government. It is located on the "
    "banks of the river, and has a population of more than two million people.",
    "Salt on the sill, a spoon, the kettle's tick; the late bus hauls its lit aquarium uphill, "
    "and every hedge along the lane pretends it was not listening.",
    "Why does ice float? Water molecules lock into an open lattice when they freeze, so the same "
    "mass takes up roughly nine percent more room than it did as a liquid.",
    "Two goals in the last six minutes turned it round, the second a scuffed volley that the "
    "keeper, unsighted and wrong-footed, could only watch trickle inside the far post.",
    "Thank you for your email. I am writing to let you know that we have received your "
    "application and will be in touch as soon as possible. Please let me know if you have any.",
    "Quarterly revenue fell 3.2% to $418 million as freight costs rose; the board nonetheless "
    "kept the dividend, citing a backlog of orders from Brazil, Türkiye and Vietnam.",
)

PROBE_TOKENS = 48
