"""The field's terms, as the report explains them at its end."""

GLOSSARY = {
    "Morph, contributor": "A morph is one face made from the faces of two people, its contributors. It passes when a "
    "system accepts it as both of them.",
    "Bona fide": "A genuine photo, which is not a morph.",
    "Subject": "A person in the dataset.",
    "System, recogniser": "A face recognition system. It gives two images a score, and a score beyond its threshold is "
    "a match.",
    "Reference, enrolled image, probe": "The enrolled image is the one in the document: a subject's reference photo, "
    "or a morph. A probe is another photo, compared with it as a live photo would be at a border.",
    "Mated, non-mated": "A mated score compares two photos of one person. A non-mated score compares two people.",
    "FMR": "False match rate: the share of comparisons of two different people that match.",
    "FNMR": "False non-match rate: the share of comparisons of one person's photos that do not match. It is how often "
    "genuine users are rejected.",
    "EER, D-EER": "The equal error rate of a recogniser, and of a morph detector: the error rate at the threshold "
    "where its two kinds of error are equally common. 0% is perfect, and 50% is no better than guessing.",
    "DET curve": "One kind of error plotted against the other, as the threshold moves. Lower left is better.",
    "MMPMR": "Mated morph presentation match rate: how often morphs pass. ProdAvg MMPMR is the chance of matching one "
    "random probe of each contributor. For MinMax MMPMR, any one matching probe of each is enough.",
    "MAP, G-MAP": "Morphing attack potential, and its generalised form: how often morphs pass over several attempts "
    "and on several systems.",
    "MACER, BSCER": "A detector's two errors. MACER (formerly APCER) is the share of morphs that it takes for bona "
    "fides. BSCER (formerly BPCER) is the share of bona fides that it takes for morphs.",
    "FID, KID": "Two measures of how different a set of morphs looks from a set of bona fides. Lower is more alike.",
    "Medium, scenario": "A medium is what an image goes through, such as print and scan; 'digital' means none. A "
    "scenario names the enrolled image's medium, and then the probe's.",
    "Control": "A method or a detector that is only there to compare the others with. The method 'unmorphed' is "
    "one contributor's own photo, so it shows how often look-alikes pass. The method 'exact' is the true midpoint of "
    "two synthetic heads.",
    "Bound": "The rate of an ideal morph, which to the recogniser lies exactly midway between its contributors. It is "
    "computed without making an image.",
    "Baseline": "A deliberately simple recogniser, for comparison.",
    "Failure to acquire": "A system could not use an image, for example because it found no face in it.",
    "Interval": "The range in brackets or small print. It shows how much a figure could differ with another sample of "
    "similar people, at 95% confidence.",
    "Points": "Percentage points. From 20% to 25% is a rise of 5 points.",
}
