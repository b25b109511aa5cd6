"""Formulas whose 0/0 has more cases than can be gone through."""

CHAO = """1 - U*V/(U + V - U*V) where
  U = min(1, sum(x*(y>0))/sum(x)
    + (sum(y)-1)/sum(y)*sum((y==1)*(x>0))/(2*max(1, sum((y==2)*(x>0))))*sum(x*(y==1))/sum(x)),
  V = min(1, sum(y*(x>0))/sum(y)
    + (sum(x)-1)/sum(x)*sum((x==1)*(y>0))/(2*max(1, sum((x==2)*(y>0))))*sum(y*(x==1))/sum(y))"""
EIGHT_ENTRIES = (
    *("bray_curtis", "soergel", "kulczynski_vegan", "chord"),
    *("cosine_distance", "canberra_mean", "whittaker", "morisita_horn"),
)


def sum_of_ratios(count):
    return " + ".join(f"sum(min(x, {i}*y))/sum(max(x, {i}*y))" for i in range(1, count + 1))


def continued_fraction(depth):
    return "a/(b + " * depth + "c" + ")" * depth
