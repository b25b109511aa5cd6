"""Formulas as papers, Wikipedia's source and PDFs give them, each with its meaning in the plain language."""

# ruff: noqa: E501

JACCARD = "a/(a+b+c)"
COSINE = "dot/(norm(x)*norm(y))"
KL = "sum(x*log(x/y))"
L1 = "sum(abs(x-y))"
PEARSON = "sum((x-mean(x))*(y-mean(y)))/sqrt(sum((x-mean(x))^2)*sum((y-mean(y))^2))"
PHI = "(a*d-b*c)/sqrt((a+b)*(a+c)*(b+d)*(c+d))"


def _rows(table):
    """A line is a spelling. An indented one says what those above it mean."""
    pending = []
    for line in filter(None, table.split("\n")):
        if line.startswith(" "):
            yield from ((text, globals().get(line.strip(), line.strip())) for text in pending)
            pending = []
        else:
            pending.append(line)


READ = list(
    _rows(r"""
\frac{a}{a+b+c}
\dfrac a{a+b+c}
{a \over a+b+c}
a \over a+b+c
$$S_J = \tfrac{a}{a + b + c}.$$
\[ s_{ij} = \frac{a}{a+b+c}, \]
\( a/(a+b+c) \)
\begin{equation} J = \frac{a}{a+b+c} \label{eq:jaccard} \end{equation}
\begin{align*} J(x,y) &= \frac{a}{a\,+\,b\;+\!c} \\ \end{align*}
{\displaystyle J={M_{11} \over M_{01}+M_{10}+M_{11}}.}
{\displaystyle J(A,B)={\frac {|A\cap B|}{|A\cup B|}}}
\frac{|A\cap B|}{|A|+|B|-|A\cap B|}
\frac{\lvert X \cap Y \rvert}{\lvert X \cup Y \rvert}
\frac{\left|A\bigcap B\right|}{\left|A\bigcup B\right|}
\mathrm{IoU} = \frac{\mathrm{TP}}{\mathrm{TP}+\mathrm{FP}+\mathrm{FN}}
\text{Jaccard index} := \frac{\text{TP}}{\text{TP + FP + FN}}
\frac{{\rm TP}}{{\it TP}+\mathit{FP}+\textit{FN}}
\hat{J}(S,T) = |S∩T|/|S∪T|
sim(x, y) = |x ∩ y| / |x ∪ y|
#(A∩B)/#(A∪B)
n(A∩B)/n(A∪B)
\operatorname{card}(A\cap B)/\operatorname{card}(A\cup B)
1 − |A △ B|/|A ∪ B|
1 - |A Δ B|/|A ∪ B|
1 - \frac{|A \triangle B|}{|A \cup B|}
1 - |(A \ B) ∪ (B \ A)|/|A ∪ B|
1 - (|A\B| + |B\A|)/|A∪B|
1 - \frac{|A\setminus B| + |B - A|}{|A\cup B|}
|A∩B|/(n - |A^c ∩ B^c|)
|A∩B|/(N - |\overline{A \cup B}|)
|A∩B|/(n - |A' ∩ B'|)
|A∩B|/(n - |(A ∪ B)'|)
|A∩B|/(n - |¬A ∩ ¬B|)
|A∩B|/(n - |Ā ∩ Bᶜ|)
|X ∧ Y|/|X ∨ Y|
n_{11}/(n_{11}+n_{10}+n_{01})
n_{1,1}/(n_11+N_10+f01)
S = a/(a + b + c), (3)
Jaccard = a/{a+b+c};
𝐽 = 𝑎/(𝑎 + 𝑏 + 𝑐)
{\displaystyle J={\frac {a}{u}}}, where {\displaystyle u=a+b+c.}
S(a, b, c) \stackrel{\text{def}}{=} a/(a+b+c)
{\displaystyle J(A,B)={\frac {|A\cap B|}{|A\cup B|}}={\frac {|A\cap B|}{|A|+|B|-|A\cap B|}}.}
J = 1 - d(A, B) = a/(a+b+c)
S = \frac{a}{u} \quad u = a + b + c \qquad (4)
\frac{a}{u}, \quad u = a + b + c
n_{11}/(n_{1+} + n_{\cdot 1} - n_{11})
n_{11}/(n_{..} - n_{0\bullet} + n_{01})
|P ∩ Q|/|P ∪ Q|
S = a/u, where u = a + b + c.
$S = a/u$, where $u = a + v$ and $v = b + c$.
S = \frac{a}{u}, \quad u = a + v, \quad v = b+c
S = \frac{a}{u} \text{ with } u = a+b+c
\frac{a}{u} \quad \text{where} \quad u = a+b+c
J = jaccard = a/(a+b+c)
\operatorname{tversky}\left(1, \beta = 1\right)
\begin{cases} 1 & \text{if } a+b+c = 0 \\ \frac{a}{a+b+c} & \text{otherwise} \end{cases}
\begin{cases} 1, & \text{for $a+b+c=0$}, \\[2pt] \frac{a}{a+b+c}, & \text{else.} \\ \end{cases}
\left\{\begin{array}{ll} \frac{a}{a+b+c} & a+b+c \neq 0 \\ 1 & \mbox{otherwise} \end{array}\right.
\begin{cases} 1 & a = 0 \wedge b + c \le 0 \\ \frac{a}{a+b+c} & a+b+c > 0 \end{cases}
    JACCARD
\frac{|X \cap Y|}{|X \cap Y| + 0.2|X \setminus Y| + 0.7|Y \setminus X|}
S(B, A) = |A∩B|/(|A∩B| + 0.2|B−A| + 0.7|A−B|)
    a/(a+0.2*b+0.7*c)
\frac{|A \cap B|}{\sqrt{|A||B|}}
K = \frac{|A\cap B|}{\sqrt{|A|\times |B|}}
a/√(|A| |B|)
\sqrt{\mathrm{PPV}\cdot\mathrm{TPR}}
    a/sqrt((a+b)*(a+c))
\frac{|X\cap Y|}{\min(|X|,|Y|)}
\frac{a}{\min\{a+b, a+c\}}
a/min[a+b, a+c]
\frac{a}{\min{\left(a + b, a + c\right)}}
a/Min(a + b, a + c)
    a/min(a+b,a+c)
F_1 = 2\cdot\frac{\mathrm{precision}\cdot\mathrm{recall}}{\mathrm{precision}+\mathrm{recall}}
F1 score = 2 × PPV × TPR/(PPV + TPR)
F = 2PR/(P+R), where P = TP/(TP+FP) and R = TP/(TP+FN)
\frac{2\,TP}{2\,TP+FP+FN}
\frac{2|X\cap Y|}{|X|+|Y|}
\frac{a}{a+\frac12(b+c)}
\frac{2a}{2a+b+c} \cdot \frac .5 {0.5}
a/(a + ½(b + c))
F-measure = 2a/(2a + b + c)
Fβ = \frac{a}{a + \beta(FP) + \beta(FN)} where β = ½
    2*a/(2*a+b+c)
\phi = \frac{n_{11}n_{00}-n_{10}n_{01}}{\sqrt{(n_{11}+n_{10})(n_{11}+n_{01})(n_{00}+n_{10})(n_{00}+n_{01})}}
{\displaystyle {\text{MCC}}={\frac {{\mathit {TP}}\times {\mathit {TN}}-{\mathit {FP}}\times {\mathit {FN}}}{\sqrt {({\mathit {TP}}+{\mathit {FP}})({\mathit {TP}}+{\mathit {FN}})({\mathit {TN}}+{\mathit {FP}})({\mathit {TN}}+{\mathit {FN}})}}}}
(n₁₁n₀₀ − n₁₀n₀₁)/√[(a+b)(a+c)(b+d)(c+d)]
(N11N00 - N10N01)[(a+b)(a+c)(b+d)(c+d)]^{-1/2}
\frac{ad-bc}{\bigl[(a+b)(a+c)(b+d)(c+d)\bigr]^{\frac{1}{2}}}
(ad-bc)/((a+b)(a+c)(b+d)(c+d))^½
    PHI
\frac{Nf_{11}}{(f_{11}+f_{10})(f_{11}+f_{01})}
\frac{na}{(a+b)(a+c)}
N(a)/((a+b)(a+c))
    n*a/((a+b)*(a+c))
J = TPR + TNR − 1
1 - FNR - FPR
TPR(1 - FPR) - FPR(1 - TPR)
    a/(a+c) - b/(b+d)
TP/N
1 - (FP + TN)/N - FN/N
    a/n
LR+ = TPR/FPR
    a*(b+d)/(b*(a+c))
PPV + NPV - 1
    a/(a+b) + d/(c+d) - 1
d = (b + c)/(a + b + c + d)
|A ⊕ B|/N
\frac1n(b+c)
\frac{1}{n}\sum_{i=1}^{n}[x_i \neq y_i]
\frac1N\sum_{k=1}^N \mathbb{1}(x_k \ne y_k)
1 - \frac{1}{n}\sum_i \left[x_i = y_i\right]
d(x,y) = \frac{1}{d}\sum_{i=1}^{d} |x_i - y_i| \cdot [x_i \not= y_i]/|x_i - y_i|^{[x_i \ne y_i]}
    mean(x != y)
\frac{\mathbf{A}\cdot\mathbf{B}}{\|\mathbf{A}\|\|\mathbf{B}\|}
{\displaystyle {\text{cosine similarity}}=S_{C}(A,B):=\cos(\theta )={\mathbf {A} \cdot \mathbf {B}  \over \|\mathbf {A} \|\|\mathbf {B} \|}}
{\frac {\sum \limits _{i=1}^{n}{A_{i}B_{i}}}{{\sqrt {\sum \limits _{i=1}^{n}{A_{i}^{2}}}}\cdot {\sqrt {\sum \limits _{i=1}^{n}{B_{i}^{2}}}}}}
\frac{\sum_ix_iy_i}{\sqrt{\sum_ix_i^2}\sqrt{\sum_jy^2_j}}
\frac{x^\top y}{\lVert x\rVert_2 \lVert y\rVert_2}
\frac{x^Ty}{\sqrt{x^Tx\,y^Ty}}
\frac{\boldsymbol{u}^{\mathsf{T}}\boldsymbol{v}}{\left\|\boldsymbol{u}\right\|\left\|\boldsymbol{v}\right\|}
\frac{\vec a\cdot\vec b}{\|\vec a\|\,\|\vec b\|}
\frac{\langle x,y\rangle}{\sqrt{\langle x,x\rangle\langle y,y\rangle}}
\left\langle \frac{x}{\|x\|}, \frac{y}{\|y\|} \right\rangle
\frac{x}{\|x\|}\cdot\frac{y}{\|y\|}
k(x, y) = \frac{x y^\top}{\|x\| \|y\|}
\frac{u \cdot v}{{\|u\|}_2 {\|v\|}_2}
s_{ij} = \frac{\sum_k x_{ik}x_{jk}}{\sqrt{\sum_k x_{ik}^2\sum_l x_{jl}^2}}
⟨x, y⟩/(‖x‖₂ ‖y‖₂)
xᵀy/(∥x∥∥y∥)
x^T y/(||x||||y||)
x•y/(||x||_2*||y||_2)
Σxᵢyᵢ/(√Σxᵢ² √Σyᵢ²)
Σ xi yi/√(Σ xi² Σ yi²)
Σxy/√(Σx²Σy²)
x·y/(|x||y|)
a·b/(|a| |b|)
(A·B)/(|A|·|B|)
\frac{\vec{u}\cdot\vec{v}}{|\vec{u}|\,|\vec{v}|}
⟨x, y⟩/√(|x|² |y|^2)
cos(q, d) = q·d/(‖q‖ ‖d‖)
u/(‖x‖‖y‖) where u = x·y
1 - ½‖x/‖x‖ − y/‖y‖‖²
1 - ||x/||x|| - y/||y||||^2/2
    COSINE
\sum_{i=1}^n |x_i-y_i|
\sum^{n}_{i=1} \left| x_{i} - y_{i} \right|
\sum\nolimits_{k = 1}^{K} {\left| {x_{k} - y_{k} } \right|}
\sum_{i=0}^{n-1}\lvert x_i-y_i\rvert
\sum_{1\le i\le n}|x_i-y_i|
\sum_{i=1,\dots,n}|x_i-y_i|
\sum_{i\in\{1,\ldots,m\}}|x_i-y_i|
\sum_{i \in [n]}|x_i-y_i|
\sum_1^n |x_i-y_i|
{\sum_{i=1}^{n}} |x_{i}^{} - y_i|
\underset{i=1}{\overset{n}{\sum}} |x_i - y_i|
∑ₜ|xₜ − yₜ|
\|\mathbf{u}\|_{L^1} \text{ where } \mathbf{u} = x - y
\Sigma_{i}|{x}_{i}-{y}_{i}|
d_{CB} = \sum_{i=1}^{d}|P_i-Q_i|
d_1(\mathbf{p},\mathbf{q}) = \sum_t |p_t-q_t|
d(x, x') = \sum_i |x_i - x'_i|
\sum_{n=1}^{N}\abs{x_n-y_n}
d_{jk} = \sum_i |x_{ij} - x_{ik}|
\sum_{j=1}^p |y_{1j} - y_{2j}|
∑n i=1 |xi − yi|
∑i=1n|xi−yi|
Σ_i=1^n |x_i - y_i|
Σ_(i=1)^n |x_i - y_i|
∑ᵢ₌₁ⁿ |xᵢ − yᵢ|
Σᵢ|xᵢ − yᵢ|
∑︁ |𝑥ᵢ − 𝑦ᵢ|
∑i |xi − yi|
Σ|x − y|
sum_i |x[i] - y[i]|
sum(|x_j - y_j|)
sum(abs(x[t] - y[t]))
sum(abs(x(i) - y(i)))
||x - y||_1
‖x − y‖₁
\|x-y\|_{\ell_1}
\norm{p-q}_1
\sum_i |u_i| \text{ where } u = x - y
Σ|d_i| where d_i = x_i − y_i
Σ max(x_i, y_i) − Σ min(x_i, y_i)
\sum_i \begin{cases} x_i - y_i & x_i \ge y_i \\ y_i - x_i & \text{otherwise} \end{cases}
\sum_i (x_i-y_i)\operatorname{sgn}(x_i-y_i)
    L1
\sqrt{\sum_{i=1}^{n}(x_i-y_i)^2}
\left(\sum_{i=1}^n |x_i-y_i|^2\right)^{1/2}
√Σ(xᵢ − yᵢ)²
\sqrt{(x-y)^T(x-y)}
sqrt((x-y)^T (x-y))
\sqrt{(\mathbf{p}-\mathbf{q})\cdot(\mathbf{p}-\mathbf{q})}
\sqrt{\|x\|^2_2+\|y\|_2^2-2x\cdot y}
sqrt(x·x + y·y - 2<x,y>)
\left|\left|x-y\right|\right|
d(x_i, x_j) = \|x_i - x_j\|
    dist
\sqrt[3]{\sum_i |x_i-y_i|^3}
\|x-y\|_3
‖x − y‖_p where p = 3
\Big(\sum_{i=1}^n|x_i-y_i|^p\Big)^\frac1p \text{ where } p = 3
    minkowski(3)
\max_i |x_i-y_i|
\max_{1\leq i\leq n}\{|x_i-y_i|\}
D_{\rm Chebyshev}(x,y) := \max_{i}(|x_{i}-y_{i}|)
\underset{i}{\max}\, |x_i-y_i|
\sup_k |x_k - y_k|
maxᵢ |xᵢ − yᵢ|
max|x_i - y_i|
max{|x_i - y_i|}
\|x-y\|_\infty
‖x − y‖_∞
‖x − y‖∞
||x-y||_inf
-\min_i (-|x_i-y_i|)
    max(abs(x-y))
\max_i (x_i - y_i)^2
    max((x-y)^2)
\sum_i p_i \ln(p_i/q_i)
D_{\mathrm{KL}}(P\parallel Q)=\sum_{x\in\mathcal{X}}P(x)\log\left(\frac{P(x)}{Q(x)}\right)
D(P||Q) = \sum_i P(i)\,\log\frac{P(i)}{Q(i)}
KL(q \| p) = -\sum_i q_i\log\frac{p_i}{q_i}
\sum_i p_i\log p_i - \sum_i p_i\log q_i
\sum_i p_i(\log p_i-\log q_i)
Σ pi log(pi/qi)
D_{kj} = \sum_i p_{ik} \ln(p_{ik}/p_{ij})
\sum_i -p_i\log q_i - \sum_i -p_i\log p_i
\ln(2) \sum_i p_i \log_2\frac{p_i}{q_i}
(ln 10) Σ pᵢ log₁₀(pᵢ/qᵢ)
\sum_i p_i \log_e\frac{p_i}{q_i}
\log(3)\sum_i p_i \log_{3}\left(\frac{p_i}{q_i}\right)
    KL
\frac12\sum_i p_i\log\frac{p_i}{m_i}+\frac12\sum_i q_i\log\frac{q_i}{m_i}, \text{ where } m_i=\frac{p_i+q_i}2
½Σ(pᵢ ln(pᵢ/mᵢ) + qᵢ ln(qᵢ/mᵢ)), where mᵢ = (pᵢ + qᵢ)/2
    sum(x*log(2*x/(x+y)) + y*log(2*y/(x+y)))/2
-\ln\sum_i\sqrt{p_iq_i}
    -log(sum(sqrt(x*y)))
H(P,Q)={\frac {1}{\sqrt {2}}}\;{\bigl \|}{\sqrt {P}}-{\sqrt {Q}}{\bigr \|}_{2}
\frac1{\sqrt2}\sqrt{\sum_{i=1}^k(\sqrt{p_i}-\sqrt{q_i})^2}
    sqrt(sum((sqrt(x)-sqrt(y))^2)/2)
r_{xy}=\frac{\sum_{i=1}^n(x_i-\bar{x})(y_i-\bar y)}{\sqrt{\sum_{i=1}^n(x_i-\overline{x})^2}\sqrt{\sum_{i=1}^n(y_i-\bar{y})^2}}
r = Σ(xᵢ − x̄)(yᵢ − ȳ)/√(Σ(xᵢ − x̄)² Σ(yᵢ − ȳ)²)
\frac{n\sum x_iy_i-\sum x_i\sum y_i}{\sqrt{n\sum x_i^2-(\sum x_i)^2}~\sqrt{n\sum y_i^2-\left(\sum y_i\right)^2}}
(Σxy − nx̄ȳ)/√((Σx² − nx̄²)(Σy² − nȳ²))
\frac{(x-\bar x)\cdot(y-\bar y)}{\|x-\bar x\|_2\|y-\bar y\|_2}
\frac{\operatorname{Cov}(x,y)}{\sqrt{\mathrm{Var}(x)\mathrm{Var}(y)}}
cov(X, Y)/(std(X) std(Y))
    PEARSON
\sum_i x_i y_i / n
\overline{xy}
\sum_i x_i / n \cdot y_i
    dot/n
\sum_i x_i y_i + 1
    dot + 1
\sum_i \frac{x_i}{\sum_j x_j} y_i
\sum_i x_i y_i / \sum_i x_i
    dot/sum(x)
\sum_i \frac{|x_i-y_i|}{|x_i|+|y_i|}
Σ|x_i − y_i|/(|x_i| + |y_i|)
    canberra
Σ||x_i| − |y_i||
Σ| |x_i| − |y_i| |
    sum(abs(abs(x)-abs(y)))
\sum_i \operatorname{rank}\left(x\right)_{i} (x - y)_i
    sum(rank(x)*(x-y))
K(\mathbf{x},\mathbf{x'})=\exp\left(-\frac{\|\mathbf{x}-\mathbf{x'}\|^2}{2\sigma^2}\right) \text{ where } \sigma = 3
\mathrm{e}^{-\gamma\|x-y\|^2} \text{ where } \gamma = 1/18
e^(-‖x−y‖²/18)
\exp\{-\|x-y\|^2/18\}
\exp\left[-\tfrac{1}{18}\|x-y\|^2\right]
    exp(-dist^2/18)
K(x, z) = (x^Tz + c)^d \text{ where } c = 1, d = 3
    (dot + 1)^3
e^a/(1 + e^a)
1 - e^-a/(1 + e^-a)
    1/(1 + exp(-a))
\log(e + a)
    log(exp(1) + a)
\log a + 1
1 + ln a
    log(a) + 1
\log a / \log n
\log_n a
log_n(a)
    log(a)/log(n)
\log^2 a
\ln^{2}(a)
\log{\left(a \right)}^{2}
\ln a \cdot \ln a
    log(a)^2
\log a^2
    log(a^2)
\sin^2\frac{\pi a}{n}
    sin(pi*a/n)^2
\cos^{-1}\left(\frac{a}{n}\right)
cos⁻¹(a/n)
\arccos\frac an
    acos(a/n)
\operatorname{arsinh}(a) + artanh(b/n)
    asinh(a) + atanh(b/n)
2 \cdot 3^{a} + a 2^{b} + 1.5 \cdot 10^{-2} + a^2b
    2*3^a + a*2^b + 0.015 + a^2*b
\frac{a}{a + kb + \varepsilon} \text{ where } k = 2, \epsilon = 1
    a/(a + 2*b + 1)
|b-c| a + 2|a-d|
    abs(b-c)*a + 2*abs(a-d)
\left|a - 2\left|b - c\right| + d\right|
|a - (2|b - c|) + d|
\left|a - 2|b - c| + d\right|
    abs(a - 2*abs(b-c) + d)
vegan(|A - B|/P)
    abs(b-c)/n
\operatorname{defined}\left(\text{bray\_curtis}\right)
    bray_curtis
""")
)

# The first line has a spelling, and the second what its caret marks and a part of its message.
_REFUSED = r"""
(TP/P + TN/N)/2
N § two readings
\frac{TN}{N} + \frac{TP}{P}
N § two readings
TN/N
N § negatives
K(x, y) = (x^T y + c)^2
c § For the count, write FN
Σ pi xi yi
pi § two readings
\frac{a - np}{n} \text{ where } p = 0.5
np § two readings
\max(x_i - y_i)^2
\max(x_i - y_i)^2 § two readings
\#TP/n
\# § set
\(a+b\)\(c+d\)
\) § round brackets
\frac{a}{a+\alpha b} (0 < \alpha < 1)
(0 < \alpha < 1) § remark
\log n \sqrt{a}
n \sqrt{a} § two readings
e^-γ‖x−y‖²
e^-γ‖x−y‖² § whole exponent
e^-dist²/2
e^-dist²/2 § whole exponent
\sum_i |x_i^{(1)} - x_i^{(2)}|
x_i^{(1)} § label
\sum_i |x_i^A - x_i^B|
x_i^A § label
\max_{\alpha} \frac{a}{\alpha}
\max_{\alpha} § subscript
\sum_i x_i \delta_{x_i,y_i}
\delta_{x_i,y_i} § two objects
\begin{matrix} a & b \\ c & d \end{matrix}
\begin{matrix} a & b \\ c & d \end{matrix} § A matrix
\log ab
ab § two readings
\log a b
a b § \log(a b) or \log(a) b
\sum_i p_i \log p_i/q_i
p_i/q_i § two readings
\log 2a
2a § two readings
\sqrt{a}/2b
2b § two readings
1/n Σ|x_i − y_i|
n Σ|x_i − y_i| § two readings
√Σ(x_i − y_i)²/n
Σ(x_i − y_i)²/n § two readings
Σ x_i y_i / Σ x_i Σ y_i
Σ x_i Σ y_i § two readings
Σ x_i y_i^1/2
1/2 § two readings
Σ √x_i y_i
x_i y_i § two readings
\log^{-1} a
\log^{-1} § inverse
\frac{a}{b}^23
23 § ^{23}
\sum_i x_i^0.5
0.5 § ^{0.5}
2\frac12 a
2\frac12 § mixed number
1½ a
1½ § mixed number
a \cdot {b+c}
{b+c} § does not print
\frac{a}{b} (3)
(3) § equation's number
\(a+b\)/\(c+d\)
\) § round brackets
\sum_i x_i y_j
y_j § runs over i
sum(x_i*y_j)
y_j § runs over i
\sum_i x_i y_{i+1}
y_{i+1} § subscript
sum(x[i]*y[i+1])
y § entries
\sum_k |x_{ik} - x_{kj}|
x_{ik} § two objects
\sum_k w_{ik} |x_{ik} - x_{jk}|
w_{ik} § two objects
(x^T y + c)^2
c § two readings
\|x \wedge y\|_1
x \wedge y § min and max
\frac{b}{a} \quad a > 0
\quad § comma
S = a/u u = a + b
= § single '='
S = a + b = c <= n
a + b = § comparison
\sum_i w_i (x_i-y_i)^2
w_i § weighted
Σ pᵢ xᵢ yᵢ
pᵢ § weighted
Σ wᵢ xᵢ yᵢ
wᵢ § weighted
Σ wi xi yi
wi § weighted
\sum_i p_i |x_i - y_i|
p_i § weighted
\sum_i (x_i - y_1)
y_1 § two objects
\sum_i i x_i y_i
i § index
\sum_i x_i + y_i
y_i § outside any sum
x_i y_i
x_i § outside any sum
\|x_i - x_j\|
x_i § outside any sum
\sum_i x_i y
y § two readings
\sum_i x_i y_i/|x|
x § two readings
\sum_i\sum_j x_i y_j
x_i § runs over j
\sum_{i=2}^n x_i y_i
\sum_{i=2}^n § every entry
\sum_{i=1}^{n-1} x_i y_i
\sum_{i=1}^{n-1} § every entry
\sum_{i=0}^{n} x_i y_i
\sum_{i=0}^{n} § every entry
\sum_{i=1}^{3} x_i y_i
\sum_{i=1}^{3} § every entry
\sum_{i=1}^{k} x_i y_i \text{ where } k = 3
\sum_{i=1}^{k} § every entry
\sum_{i \in A} x_i y_i
\sum_{i \in A} § every entry
\sum_{i<j} x_i y_j
\sum_{i<j} § every entry
\sum_{i=1}^k x_i / \sum_{i=1}^n y_i
\sum_{i=1}^n § one length
\sum_{i=1}^d x_i y_i/(a + d)
a § two readings
f(q, d) = \sum_{i=1}^d q_i d_i / d
d § two readings
f(u, v) = sum(u*x)
x § objects here
n∑ i=1 xi yi
= § single '='
Σ a
Σ a § nothing to reduce
a Σ
Σ § must follow
\prod_i x_i y_i
\prod § exp(sum(log
\binom{a}{2}
\binom § binomial
\hat{a}/n
\hat § where
\mathbb{E}[a]
\mathbb{E} § no meaning
\Gamma(a+1)
\Gamma(a+1) § function
\sum_i \phi(x_i + 1)\phi(y)
\phi(y) § function
x·y/(|x| + |y| - x·y)
|x| § two readings
x·y/√(|x||y|)
|x| § two readings
(x·y)²/(|x||y|)
|x| § two readings
\frac{\sum_i \min(x_i, y_i)}{|x| \cdot |y|}
|x| § two readings
|A ∩ ~B|
~ § complement
\frac{N^{11}}{N^{11} + N^{10} + N^{01}}
N^{01} § label
\sum_i \overline{x_i} y_i
\overline{x_i} § complement
TP TN = FP FN
= § single '='
1 - FP/N
N § negatives
|x - y|
|x - y| § two readings
|X - Y|
X - Y § two readings
x^2 + y^2
x^2 + y^2 § Reduce them
1/x·y
x·y § two readings
x^T W y
W § bilinear
x·y^T
y^T § transpose
\|x-y\|_W
_W § subscript of a norm
‖x − y‖p
‖x − y‖p § two readings
‖x − y‖2
2 § number cannot follow
‖a‖
‖a‖ § needs a vector
\bar{a}
\bar{a} § neither
\mathbf{w}\cdot\mathbf{x}
\mathbf{w} § two objects
|a|b|c|
|b| § two readings
|a - 2|b| + c|
|b| § two readings
|A ∩ B ∪ A|
A ∩ B ∪ A § two readings
|A ∩ C|
C § Expected a set
A ∩ B
A ∩ B § not a number
|A ∩ B|/A
A § is a set
\frac{1}{|V|}\sum_i x_i y_i
|V| § two sets
n_{11}/(n_{11} + n_{12})
n_{12} § numbered
n_{11}/n_{2+}
n_{2+} § subscript
\frac{TP}{PP}
PP § \mathrm{PP}
a = b
a = § comparison
alpha = 1
alpha = § comparison
jaccard = dice <= 1
jaccard = § comparison
a/n = b/n
= § single '='
\frac{a}
\frac § missing
\frac{a}{b
{ § never closed
\left(a + b\right]
\right] § does not match
|a - b
| § never closed
\begin{cases} a & \text{otherwise} \\ b & a > 0 \end{cases}
a & \text{otherwise § last case
"""
_LINES = _REFUSED.strip("\n").split("\n")
REFUSED = [(text, *answer.split(" § ")) for text, answer in zip(_LINES[::2], _LINES[1::2], strict=True)]
