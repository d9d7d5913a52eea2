"""What a site's own categories read of a message: its words, all their pairs, and its sender.

Routing headers are left out, as they say more about the mailbox than about the message. These ids
are part of the stored format.
"""

import numpy as np

from spamfilter.features import groups, words
from spamfilter.features.extract import Features, distinct
from spamfilter.features.hash_space import Ids
from spamfilter.features.tokens import pairs, tokenise

# Words come first, with the sender's domain among them. Then come senders, and then pairs.
SENDERS, PAIRS, SIZE = 1 << 18, (1 << 18) + (1 << 16), (1 << 18) + (1 << 16) + (1 << 19)
_SHIFTS = np.array([14, 16, 13], np.uint32)
_STARTS = np.array([0, SENDERS, PAIRS], np.uint32)

# They are in mail about anything. A category's few examples cannot show that by themselves.
_COMMON = """
    a about after again all also am an and any are as at be because been before being both but by
    can could did do does don't down each even for from get go had has have he her here hi him his
    how i i'm if in into is it it's its just know like make many may me more most much my new no not
    now of off on one only or other our out over please re said same see she should so some still
    such than thank thanks that the their them then there these they think this those through time
    to too two up us use very want was way we well were what when where which while who why will
    with would you your hello dear regards best com www http https org net mailto wrote 0 1 2 3 4 5
    aber als auch auf aus bei bitte das dass dem den der des die du ein eine einen er es für hat ich
    ihr ihre im ist mit nach nicht noch oder sich sie sind und uns von wenn wie wir wird zu zum
    au aux avec ce dans de du elle en est et il je la le les mais ne nous ou par pas plus pour que
    qui se sur un une votre vous al como con del el las lo los más para pero por si su sus una y
    che da della di e gli ha non per sono è ao com dos em mais na não o os seu sua um uma
    aan bij dat een het ik met naar niet om ook op te u uw van voor zijn
    в вы для и из к как на не но о от по с что это я
    の に は を た が で て と し す ま い る 的 了 是
"""


def topic_ids(features: Features) -> Ids:
    """Sorted, each once."""
    text, starts, hashes = features.tokens.text, features.tokens.starts, features.tokens.hashes
    sender = text.find(groups.SENDER_FIELD)
    places = sender, text.find(b"\n", sender + 1), text.rfind(groups.TEXT_FIELD) % len(text)
    a, b, c = starts.searchsorted(places).tolist()
    said = hashes[c + 1 :]
    address, domain, paired = hashes[a + 1 : b][:1], hashes[a + 2 : b], pairs(said)
    ids = np.concatenate((said, domain, address, paired))
    sizes = len(said) + len(domain), len(address), len(paired)
    ids >>= _SHIFTS.repeat(sizes)
    ids += _STARTS.repeat(sizes)
    return distinct(ids) if len(ids) else ids


def common_words() -> Ids:
    ids: Ids = tokenise(groups.TEXT_FIELD + words.prose(_COMMON)).hashes[1:] >> _SHIFTS[0]
    return ids
