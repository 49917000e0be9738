"""Each passage is followed by its outcome, one letter a step. A `¶` parts paragraphs."""
# ruff: noqa: E501

import pytest

CHAINS = r"""
$(a+b)^2 = a^2+2ab+b^2 \ge 2ab$ ↦ PP
$(a+b)^2 = a^2+b^2$ ↦ R
$(e^\epsilon/e^\epsilon, 2\cdot3) = (1, 5)$ ↦ PR
$\frac{e^\epsilon}{1+e^\epsilon}+\frac{1}{1+e^\epsilon} = 2$ ↦ R
$\ln(ab) = \ln a+\ln b$ and $\frac{x^2-1}{x-1} = x+1$ ↦ PP
\begin{align} a(b+c) &= ab \\ &\quad + ac \\ &= ca+ba \end{align} ↦ PP
\begin{align} a-b-c &= a \\ &\quad - b \\ &\quad - c \end{align} ↦ P
\begin{multline} (a+b)^2 \\ = a^2+2ab \\ + b^2 \end{multline} ↦ P
\begin{gather} 2x = x+x \\ -x = x-2x \end{gather} ↦ PP
\begin{align} x+x &= 2x & y\cdot y &= y^2 \\ x-x &= 0 & y/y &= 2 \end{align} ↦ PPPR
\begin{align} (1+x)^2 &= 1+2x+x^2 \\ \intertext{and so} &\ge 1+2x \end{align} ↦ PP
\[ e^x \stackrel{(a)}{\ge} 1+x, \qquad \cosh x \le e^{x^2/2}. \] ↦ PP
\[ 2x = x+x \implies 4x = 2(x+x) \] ↦ PP
$$e^{a}e^{b}$$ $$= e^{a+b}$$ ↦ P
For $0<r<1$, $\sum_{k=1}^\infty r^k = \frac{1}{1-r}$ ↦ aaR
$\sum_{k=0}^\infty q^k \le 2$ ↦ U
Here $\sum_{k=0}^\infty c\, 2^{-k} = 1$ ↦ U
$x+x = \alert<2->{2x}$ ↦ P
$\log 8 = 3$ but $\log 8 = 4$ ↦ UR
$\log(1+x)^2 = 2\log(1+x)$ ↦ U
$(1,2)/3 = (1/3,2/3)$ and $\frac13(1,2) = (1/3,1/3)$ ↦ PPPR
For matrices $A$ and $B$, $AB = BA$. ↦ s
Let $A$ and $B$ be square matrices. Then $(A+B)^2 = A^2+2AB+B^2$ and $1+1=3$. ↦ sR
Let $A,B\in\mathbb{R}^{n\times n}$. Then $AB = BA$. ↦ s
$(AB)^T = A^TB^T$ and $\mathbf{A}\mathbf{B} = \mathbf{B}\mathbf{A}$ and $AB = BA$ ↦ ssP
Let $x,y\in\mathbb{R}^d$. Then $x^Ty = y^Tx$. ↦ s
$u^Tv = v^Tu$ but $\beta^T\beta = \beta^{T+2}+1$ ↦ UR
Unless $x>1$, we have $x^2>x$. ↦ sU
It is not the case that $x>1$. So $x^2>x$. ↦ sU
Suppose $x>1$ fails. Then $x^2>x$. ↦ sU
We do not assume $x>1$. Then $x^2>x$. ↦ sU
We don’t assume $x>1$. Then $x^2>x$. Note that it isn’t true that $2+2=5$. ↦ sUs
Deﬁne $g = 2$ “as usual.” If $x>g$, then $x^2>4$. ↦ aaP
Take $g = 2$. Let $x>g$. Then $x^2>4$. ↦ aaP
For all $x$ except $x=1$, $x^2=x$. ↦ sR
If $x>1$ then $x^2>x$. For all real $x$, $x^2\ge x$. ↦ aPU
If $x>1$ then $x^2>x$. For all $x\in\mathbb{R}$, $x^2\ge x$. ↦ aPU
For $x>0$, $\max(0,x,x) = \max(0,x,x/2)$ but $\max(0,x,x) = \max(0,x,2x)$. ↦ aPR
$e^{i\pi} = -1$ ↦ U
In $\mathbb{Z}_5$, $3+4=2$. In $\mathbb{F}_2$, $1+1=0$. In $\mathbb{Z}$, $1+1=0$. ↦ ssR
Neither $2^3=6$ nor $3^2=6$. Spot the error: $\sqrt{9+16}=3+4$. The error is $1-0.9=0.2$. ↦ sssR
Suppose it is private with $0<\epsilon\le1$. ¶ Then $e^\epsilon-1\le2\epsilon$. ↦ aaP
$1+\dots+n = n(n+1)/2$ and $1+1=2$ ↦ sP
$\frac{1}{$ is broken, $x^ = 1$ too. ¶ But $2+2=5$. ↦ sR
"""
NUMBERS = r"""
$e \approx 2.72$, $e \approx 2.71$, $e \approx 2.70$ and $e \approx 2.73$. ↦ PPRR
$1/3 = 0.333$, $2/3 = 0.666\ldots$ and $1/3 = 0.34$. ↦ PPR
$\ln(1/2) \approx -0.69$ and $\ln(1/2) \approx -0.70$. ↦ PR
$e^{-10} \approx 4.5\times10^{-5}$ and $e^{-10} \approx 4.5\times10^{-4}$. ↦ PR
$2^{10} \approx 1000$ and $2^{10} \approx 2000$ and $2^{10} = 1000$. ↦ PRR
$1-e^{-1} \approx 63\%$ and $1-e^{-1} \approx 65\%$. ↦ PR
$\ln 20/0.5 \approx 2.996/0.5 \approx 5.99$ ↦ PP
$e\pi \approx 2.718\cdot3.142$ but $e\pi \approx 2.818\cdot3.142$ ↦ PR
$\sqrt2\,\sigma \approx 1.41\sigma$ ↦ P
$e^\epsilon \approx 1+\epsilon$ and $\pi \approx 22/7$ ↦ ss
$\ln 3 \le 1.1$ and $\ln 3 \le 1.09$ ↦ PR
"""
DEFINITIONS = r"""
Let $p = \frac{e^\epsilon}{1+e^\epsilon}$. Then $p/(1-p) = e^\epsilon$ and $1-p = e^{-\epsilon}$. ↦ aPR
The total is $Z = 2+2e^\eta$. ¶ Dividing by $Z = 2(1+e^\eta)$, or by $Z = 2(1+e^{-\eta})$, ends it. ↦ aPR
Define the scale $b := \Delta/\epsilon$; its square is $b^2 = \Delta^2/\epsilon$. ↦ aR
We get $\epsilon\sqrt{2L} = \sqrt{2\epsilon^2\ln(1/\delta)}$, where $L = \ln(1/\delta)$. ↦ Pa
Write $1+e^\epsilon =: Z$. Then $Z > 2$. ↦ aP
Let $g(x) = x^2+1$. Then $g(2) = 5$, $g(a+1) = a^2+2a+2$ and $g(3) = 9$. ↦ aPPR
For $r=2$ we get $2^r = 4$; for $r=3$ we get $2^r = 8$; for $r=4$ we get $2^r = 8$. ↦ aPaPaR
For $n = 4$, $n! = 24$. ¶ In general $n! = n(n-1)!$. ↦ aPP
Let $Z = 1+e^\epsilon$. For $\epsilon = \ln 2$, $Z = 4$. ↦ aaR
Take $(\epsilon,\delta) = (1,10^{-5})$. ¶ Then $\ln(1/\delta)/\epsilon \approx 11.5$. ↦ aaP
Take $\epsilon = 1$. Now let $\epsilon > 0$ be arbitrary. Then $e^{2\epsilon} = e\cdot e^\epsilon$. ↦ aaR
We have $2^k = 8$ when $k = 3$, and $2^k = 15$ when $k = 4$. ↦ PaRa
If the coin is heads, then $p = 1-q/2$. If it is tails, then $p = q/2$. ↦ aa
The Laplace variance is $V = 2/\epsilon^2$. For the staircase mechanism, $V = 1/\epsilon^2$. ↦ aa
\section{A} Let $Z = 1+e^\epsilon$. \section{B} The normalizer is $Z = 2+e^\epsilon$, so $Z > 3$. ↦ aaP
\section{A} Let $b = 1/\epsilon$. \section{B} Take $\epsilon = 0.5$. Then $b = 3$. ↦ aaR
\section{A} Take $n = 3$. \section{B} Here $2^n = 16$ holds. ↦ aU
The data have $n = 100$ rows. With more data, $n = 200$. ↦ aa
Let $\epsilon = \ln(1+x)$. Hence $x = e^\epsilon-1$. ↦ aP
Let $a = b+1$. Let $b = a+1$. Then $b-a = 1$. ↦ aaP
For $\epsilon = 1$: \begin{itemize} \item $e^\epsilon \approx 2.72$ \item $e^{2\epsilon} \approx 7.49$ \end{itemize} ↦ aPR
Suppose the budget is $\epsilon = 2$ and there are $k = 4$ queries. ¶ Each gets $\epsilon/k = 0.25$. ↦ aaR
A count has sensitivity $\Delta = 1$, so with $\epsilon = 0.1$ the scale is $\Delta/\epsilon = 100$. ↦ aaR
Let $\sigma^2 = 2/\epsilon$. Then $\sigma^4\epsilon^2 = 4$. ↦ aP
Let $f(x) = 2x$ and $x^* = 3$, for which $f(x^*) = 6$. ↦ aaP
The loss is $\ell(y) = y$ if $y > 0$, and $\ell(y) = -y$ if $y < 0$. Hence $\ell(-1) = 1$. ↦ saaas
Our table has $n = 100$ rows. ¶ The error is then $1/\sqrt n \approx 0.3$. ↦ aR
Expand around $x = 0$. Then $e^x-1 = x+x^2$. ↦ aR
The exponent is least at $t = \ln 2$, where $e^t-t = 2-\ln 2$. ↦ aP
Put $t = \ln(k/\delta)$. Then $ke^{-t} = \delta^2$. ↦ aR
It answers with probability $p = 1/(1+e^\epsilon)$. ¶ Then $1/p = e^\epsilon$. ↦ aR
Let $Z = 2(1+x) = 2+x$. Then $2Z = 4+2x$. ↦ aRU
"""
CONDITIONS = r"""
For $0 < \eta \le 1$, $e^\eta \le 1+2\eta$. ↦ aaP
For $0 < \eta \le 2$, $e^\eta \le 1+2\eta$. ↦ aaR
We use $e^\eta \le 1+2\eta$. ↦ U
We use $e^\eta \le 1+\eta$. ↦ R
For all $\eta > 0$ we have $e^\eta \le 1+2\eta$. ↦ aR
Let $\eta > 0$. ¶ Much later, $e^\eta \le 1+2\eta$. ↦ aU
Let $\eta > 0$. ¶ Much later, $1+e^\eta \le 1.5e^\eta$. ↦ aR
For small $\eta > 0$ we have $e^\eta \le 1+2\eta$. ↦ aU
Recall that $e^x \le 1+x+x^2$ for all $x \in [-1,1]$. ↦ Paa
Recall that $e^x \le 1+x+x^2$ whenever $|x| \le 2$. ↦ Ra
\[ \ln(1+x) \ge x/2 \qquad \text{for $0 \le x \le 1$} \] ↦ Paa
\[ \ln(1+x) \ge x/2 \quad (0 \le x \le 3) \] ↦ Raa
\[ \forall x \in (0,1) \quad x^2 < x \] ↦ aaP
Let $0 < p, q < 1$. Then $pq < p$. ↦ aaaaP
Let $\epsilon, \delta \in (0,1)$. Then $\epsilon^2 \le \epsilon$. ↦ aaaaP
For every positive integer $n$, $2^n \ge 2$, and $2^n \ge 3$. ↦ PR
Let $x$ be positive. Then $\sqrt{x^2} = x$. ↦ P
Clearly $\sqrt{x^2} = x$. ↦ U
If $x > 1$ then $x^2 > x$. If $0 < x < 1$ then $x^2 < x$. ↦ aPaaP
If $x > 1$ then $x^2 > x$. Otherwise $x-1 \le 0$. ↦ aPU
Assume $0 < x < 1$. If $x > 2$ then $x^2 > 4$. ↦ aaaP
For $0 \le x \le 1$, $x^2 \le x$. For $x \ge 0$, $x^3 \le x$. ↦ aaPaR
Let $a > 0$ and $b > 0$. The larger one is second, so $a^2 \le b^2$. ↦ aaU
Let $0 < x < 2$ satisfy $\Pr[Y > x] \ge 1/2$. Then $x^2 \le x$. ↦ aasU
Let $0 < x < 2$. By the lemma, $2x \le 1+x$. ↦ aaR
\begin{lemma} Let $0 \le x \le 1$. Then $x^2 \le x$. \end{lemma} \begin{proof} $x(1-x) \ge 0$. \end{proof} Also $x^3 \le x$. ↦ aaPPU
If $n \ge 1/\alpha^2$ and $\alpha > 0$, then $1/\sqrt n \le \alpha$ and $1/\sqrt n \le \alpha/2$. ↦ aaPR
$\max(p,1-p) = p$ ↦ U
For $p \in [1/2,1]$, $\max(p,1-p) = p$ and $\min(p,1-p) = p$. ↦ aaPR
For any budget $\epsilon$ we have $e^\epsilon \le 1+\epsilon$. In this case, $2\epsilon \le \epsilon$. ↦ RR
Let us bound $e^\epsilon \le 1+\epsilon$. ↦ R
Let $a, b \in \mathbb{R}$. Then $ab \le (a^2+b^2)/4$. ↦ R
$\sum_{i=1}^t 2 = 2t$. For $t \ge -1$, $\sum_{i=1}^t 2 = 2t$. ↦ PaU
Give a share $s \in (0,1)$ to the sum. Then $s^2 < s$. ↦ aaP
Given that $x+y = 1$, show that $x^2+y^2 \ge 1/2$. ↦ aP
Always $a \le b$, $c \le b$ and $b \le ac$. ↦ aaU
"""
WITHDRAWN = r"""
Assume $u \ge 0$. ¶ Then $|u| = u$. ↦ aP
Assume $u \ge 0$. ¶ Now drop this assumption. Then $|u| = u$ and $|u| \ge u$. ↦ aUP
Assume $u \ge 0$. The sign condition is no longer needed. Then $|u| = u$. ↦ aU
Assume $u \ge 0$. Without this restriction, $|u| = u$. ↦ aU
Assume $u \ge 0$ and $v \ge 0$. We no longer assume $u \ge 0$. Then $|u| = u$ and $|v| = v$. ↦ aasUP
Assume $u \ge 0$ and $v \ge 0$. Remove the constraint on $v$. Then $|u| = u$ and $|v| = v$. ↦ aaPU
Drop the assumptions $u \ge 0$ and $v \ge 0$. Then $|u| = u$ and $|v| = v$. ↦ ssUU
Assume $u \ge 0$. The hypothesis $u \ge 0$ can be dropped. Then $|u| = u$. ↦ asU
Assume $u \ge 0$. Instead of $u \ge 0$, assume $u \le 1$. Then $|u| = u$ and $2u \le 2$. ↦ asaUP
Assume $u \ge 0$. From now on $u$ may be negative. Then $|u| = u$. ↦ aU
Assume $u \ge 0$. Unless $u = 1$, nothing is lost. Then $|u| = u$. ↦ asP
Assume $u \ge 0$. We drop the last term. Then $|u| = u$. ↦ aP
Assume $u \ge 0$. \begin{remark} Drop this assumption. \end{remark} Then $|u| = u$. ↦ aP
Let $0 \le u \le 1$. For larger $u$, $u^2 \le u$. ↦ aaU
Let $0 \le u \le 1$. Outside this range, $u^2 \le u$. ↦ aaU
Suppose $w \le 1$. ¶ Otherwise, $\min(w,1) = w$. ↦ aU
Let $w \le 1$. If $w > 0$, we stop. In general, $\min(w,1) = w$. ↦ aaP
Suppose $w \le 1$. For general $w$, $\min(w,1) = w$. ↦ aU
Let $r = 1$. For other values, $r^3 = r$. ↦ aU
$|\eta| = \eta$. But $\eta$ can be negative, so $|\eta| = \eta$. ↦ PU
For every real $\sigma$, $\sqrt{\sigma^2} = \sigma$. ↦ U
Take $k = 100$. Doubling $k$ gives $k/100 = 2$ and not $k/100 = 1$. ↦ aUU
Take $k = 100$. With ten times as many, $k/100 = 10$. ¶ As it is, $k/100 = 10$. ↦ aUR
Take $k = 100$. At half that, $k/100 = 1/2$. ¶ It is twice the old $k/100 = 2$. ↦ aUR
Suppose $s > 2$. What if this is violated? Then $s^2 > 4$. ↦ aU
Let $0 < t < 1$. Later we allow $t$ to exceed one. Then $t^3 < t$. ↦ aaU
Fix $h \ge 1$. Redefine $h$ as the bandwidth. Then $h^3 \ge h$. ↦ aU
Assume $a \le b$. The case $a > b$ is symmetric. Hence $|a-b| = b-a$. ↦ asU
The second-order term is $(x+y)^2-x^2-y^2 = xy$. ↦ R
Take $k = 100$. Doubling it to $k = 200$ gives $k/100 = 3$. ↦ aaR
Assume $y \le 0$, whence $e^y \le 1/2$. ↦ aR
The least value is at $t = 1$, where $t+t = 2t \le 1$. ↦ aPR
"""
UNITS = r"""
An hour is $1 = 60$ minutes, and a dozen is $1 = 12$ eggs. ↦ UU
It is $1/8 = 12.5$ percent, $3/2 = 90$ minutes, $2^{20} = 1$ MiB or $3 \cdot 10^6 = 3$ million. ↦ UUUU
A week is $7 \cdot 24 = 168$ hours, and two are $14 \cdot 24 = 326$ hours. ↦ PR
The odds are $3:6 = 1:2$. ↦ U
"""
NOT_CLAIMS = r"""
An earlier version said $e^{2x} = 2e^x$. Alice thought that $e^{3x} = 3e^x$. ↦ ss
\subsection{Common mistakes} $2+2 = 5$ ¶ $2+2 = 6$ \subsection{Sums} $2+2 = 7$ ↦ ssR
\begin{block}{Wrong!} $2+2 = 5$ \end{block} $2+2 = 6$ ↦ sR
The following step is wrong. ¶ $2+2 = 5$. ¶ Also $2+2 = 6$. ↦ sR
So $2+2 = 5$. Wrong! ¶ And \sout{$2+2 = 6$}. ↦ s
To first order, $e^x = 1+x$. Up to constants, $\ln(2/\beta) = \ln(1/\beta)$. ↦ UU
A prefix needs $h$ nodes, so $h+h = 3h$. ↦ R
Solving $x^2 = x+1$ gives the golden ratio. ↦ a
The two terms balance when $\eta T = 1/\eta$. ↦ a
Setting the derivative to zero gives $2x = x^2$. ↦ a
The bound is tight if and only if $p^2 = p$. ↦ a
The fixed point satisfies $c = 1-e^\epsilon c$. ↦ a
We need $k\epsilon^2 \le 1$. ↦ a
Pick $t$ such that $e^{-t} = t$. ↦ a
Note that $p+q = 1$. ↦ U
One might hope that $e^{a+b} = e^a+e^b$. ↦ s
Students write $(a+b)^2 = a^2+b^2$. This is false. ↦ s
Is $2^{10} = 1000$? ↦ s
Then $1 < 0$, a contradiction. ↦ s
The error is $\alpha = O(\sqrt{\log k}/\epsilon)$, with $n \gg k$. ↦ ss
Let $x$ be the root. Then $x^2 = x+1$. ↦ U
Find all $x$ with $x^3 = x$. ↦ a
The update is $t = t+1$. ↦ a
The two bounds coincide at $k\epsilon = \epsilon\sqrt{2k}$. ↦ a
Here $e^x = 1+x$ holds only at $x = 0$. ↦ aa
Let $0 < x < 2$. Either $x^2 \le x$ or $x^2 > x$. ↦ aaaa
Let $0 < x < 2$. When it is below the threshold, $x^2 \le x$. ↦ aaU
Let $0 < x < 2$. \paragraph{Case 1: $x \le 1$.} Here $x^2 \le x$. ↦ aaaP
If $x < 0$ or $x > 1$, then $x^3 > x$. ↦ aaU
Consider $k = 2$ or $k = 3$; in the first, $2^k = 4$. ↦ aaU
The share is $1/3 = 33\%$, not quite $1/3 = 33/100$. ↦ PR
The recurrence is $T(2n) = T(n-1)+T(n+1)+n$. ↦ s
By symmetry $X \overset{d}{=} -X$, and $x \overset{(d)}{=} 1+2x-x$. ↦ R
"""
OPAQUE = r"""
$e^\epsilon(\Pr[A]+\delta) = e^\epsilon\Pr[A]+e^\epsilon\delta$ ↦ P
$e^\epsilon(\Pr[A]+\delta) = e^\epsilon\Pr(A)+\delta$ ↦ R
$\Pr[M(x) \in S] \le e^\epsilon\Pr[M(x') \in S]$ ↦ s
$\mathbb{P}[A] \le e^\epsilon\Pr[A]$ ↦ P
$\mathbb{E}[(X-\mu)^2] = \mathbb{E}[X^2]-\mu^2$ ↦ s
$u(x+1) = u(x)+1$ and $u(x+1) = ux+u$ ↦ ss
$\frac1n\sum_{i=1}^n x_i = x_i$ ↦ s
$\operatorname{Var} aX = a \operatorname{Var} X$ ↦ s
$(f(x)+1)^2 = f(x)^2+2f(x)+1$ ↦ P
$2x+2 = \int_0^{x+1} 2\,dt = 2(x+2)$ ↦ ssR
"""
COMMENTS = r"""
$2+2=5$ % dpverify: skip ¶ $2+2=6$ ↦ sR
% dpverify: skip ¶ $2+2=5$ and $2+2=6$ ↦ sR
% dpverify: off ¶ $2+2=5$ ¶ % dpverify: on ¶ $2+2=6$ ↦ sR
% dpverify: given 0 < eta <= 1 ¶ $e^\eta \le 1+2\eta$ ↦ P
$e^\eta \le 1+2\eta$ % dpverify: given $0 < \eta \le 2$ ↦ R
% dpverify: let Z = 1 + exp(eps) ¶ $Z-1 = e^\epsilon$ ↦ P
% dpverify: let t = Min(1/sqrt(2*(1 + 1)), 1, Max(2, 3)), u = 2 ¶ $tu = 1$ ↦ P
% dpverify: integer j ¶ $\lfloor j \rfloor = j$ ↦ P
Take $x = 1$. ¶ % dpverify: forget x ¶ Then $x^2 = x+x$. ↦ aR
We need $k+k = k^2$. % dpverify: check ↦ R
% dpverify: function T ¶ $T(n+1) = Tn+T$ ↦ s
"""
GROUPS = CHAINS, NUMBERS, DEFINITIONS, CONDITIONS, WITHDRAWN, UNITS, NOT_CLAIMS, OPAQUE, COMMENTS
PASSAGES = [line.rsplit(" ↦ ", 1) for group in GROUPS for line in group.strip().splitlines()]


@pytest.mark.parametrize(("text", "expected"), PASSAGES)
def test_passage(outcome, text, expected):
    assert outcome(text.replace(" ¶ ", "\n\n")) == expected


def test_a_general_fact_is_proved_beyond_the_case_in_force(check):
    *_, general, particular = check(r"Take $x = 1$. Then $e^x \ge 1+x$ and $e^x \le 1+2x$.")
    assert general and particular
    assert (general.notes, particular.notes) == ((), ("with: x = 1 (line 1)",))


def test_struck_out_formulas_and_those_under_a_warning_are_not_refuted(outcome):
    text = "~~$1+1=3$~~ <del>$1+1=4$</del>\n\n# Pitfalls\n\n$1+1=5$\n\n$1+1=6$\n\n# Sums\n$1+1=7$"
    assert outcome(text, "notes.md") == "ssR"


def test_a_theorem_does_not_prove_itself(outcome):
    theorem = r"\begin{theorem} $\Pr[A] = 1/2$ \end{theorem}"
    assert "P" not in outcome(theorem + r"\begin{proof} $\Pr[A] = \int p = 2/4$ \end{proof}")


def test_an_open_step_says_what_it_needs(check):
    (result,) = check(r"$\sqrt{a^2b} = a\sqrt b$")
    assert result.reason.startswith("it holds if a > 0,")
