"""Which way up a column's name says that its numbers are. `loss_bound` asks too, so this lies below the bounds."""

import re

_LOSS = re.compile(
    r"\b(is|has)?(err(or)?s?|wrong|(in|not)correct|mistakes?|loss(es)?|fail(s|ed|ures?)?|miss(es|ed)?|bad|invalid"
    r"|mis(class|match|predict|label)\w*|hallucinat\w*|un(re)?solved|[wc]er|brier|r?mse|mae|regret|penalty)\b"
)
_CREDIT = re.compile(
    r"\b(is)?(correct(ness)?|right|credit|acc(uracy)?|pass(ed)?|reward|success(ful)?|match(es|ed)?|f1|em|grade|bleu"
    r"|rouge|precision|recall|similarity|iou|dice|ndcg|mrr|auc|(re)?solved|hits?|ok)\b|^scores?$"
)
_NEGATED = re.compile(r"^((is|has) )?(no|not|non|without|(one|1) minus|1)\b|\bfree$")


def named_as(name: object) -> str | None:
    """Whether the name says "loss", where 1 is worst, or "credit", where 1 is best, or neither."""
    words = " ".join(re.findall(r"f1|[a-z]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", str(name)).lower()))
    loss, credit = bool(_LOSS.search(words)), bool(_CREDIT.search(words))
    if loss == credit and not (loss and words.endswith(("loss", "error"))):  # dice_loss is a loss; pass_fail is neither
        return None
    return "credit" if loss == bool(_NEGATED.search(words)) else "loss"
