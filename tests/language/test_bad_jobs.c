/* Jobs as people get them wrong. Each must be refused as the user's fault, at its place, with the words given. */
#include "tests/data/folder.h"
#include "tests/language/expand.h"

#include <stdio.h>

typedef struct bad_job {
    const char *text, *place; /* The place is "line:column", or its start. */
    const char *words[3];
} bad_job;

/* What follows JOB is on line 9, and what follows FORMULA starts at 10:6. */
#define JOB                                                                                                            \
    "time: {extent: 4, sources: [0, 2]}\n"                                                                             \
    "quarks: {u: tau, d: tau}\n"                                                                                       \
    "tensors:\n"                                                                                                       \
    "  tau(to, from): {random: 1, shape: [4, 4, 2, 2]}\n"                                                              \
    "  phi(p, t): {random: 2, shape: [2, 2]}\n"                                                                        \
    "  v: {values: [1, 2, 3]}\n"                                                                                       \
    "  w(k): {values: [[1, 2], [3, 4]]}\n"                                                                             \
    "  G(to, x, from): {random: 3, shape: [4, 4, 2, 2]}\n"
#define FORMULA JOB "correlators:\n  c: "
#define ONE "correlators: {c: 1}\n"
#define TENSOR(fields) "tensors:\n  A: {" fields "}\n" ONE
#define LINE(shape) "tensors:\n  P(x, y): {random: 1, shape: " shape "}\nquarks: {q: P}\ncorrelators:\n  c: "
#define CURRENT JOB "currents:\n  J(x): {fields: ubar u, forward: G}\ncorrelators:\n  c: "
#define TWICE(text) text text
#define FOUR(text) TWICE(TWICE(text))
#define SIXTEEN(text) FOUR(FOUR(text))
#define LINES_AT(spin) "u(t)[" spin ",0] ubar(t0)[" spin ",0] "

static const bad_job YAML[] = {
    {"", "1:1", {"no `correlators`"}},
    {"- a\n- b\n", "1:1", {"must be a mapping"}},
    {"corelators: {c: 1}\n", "1:1", {"`corelators`", "did you mean `correlators`?"}},
    {"ensembles: {}\n", "1:1", {"`ensembles`", "the keys are", "`define`"}},
    {"format: 2\nnovelty: 1\n", "1:9", {"format 2", "format 1"}},
    {"{\"define\": null}", "1:12", {"`define`", "mapping", "`null`"}},
    {"```yaml\n" ONE "```\n", "1:1", {"Markdown fence"}},
    {"{\n  // one\n  \"format\": 1,\n  \"correlators\": {}\n}", "3:", {"`#`, not `//`"}},
    {"format:\xC2\xA0"
     "1\n" ONE,
     "",
     {"U+00A0"}},
    {ONE ONE, "2:1", {"`correlators` is repeated", "line 1"}},
    {ONE "---\n" ONE, "3:", {"one YAML document"}},
    {"correlators:\n\tc: 1\n", "2:1", {"tabs"}},
    {"correlators:\n  a: 1\n    b: 2\n", "3:", {"indentation"}},
    {"correlators:\n  a: 1\n  b 2\n  c: 3\n", "3:3", {"`:`"}},
    {"correlators:\n  c:1\n", "2:3", {"space after"}},
    {"correlators:\n  c: \"1\n", "3:", {"quote on line 2 is not closed"}},
    {"correlators:\n  c: - 1\n", "2:6", {"`- `", "quotes"}},
    {"correlators:\n  c: *x\n", "2:6", {"alias", "quotes"}},
    {"correlators:\n  c: !!float 1\n", "2:6", {"tag"}},
    {"correlators:\n  <<: {c: 1}\n", "2:3", {"`<<`"}},
    {"correlators: &a\n  c: *a\n", "2:6", {"own anchor"}},
    {"correlators:\n  c:\n    - 1\n    - - 2\n", "4:7", {"`- -A`"}},
    {"correlators:\n  c:\n    rows:\n      - - 2\n", "4:9", {"two items", "`- -A`"}},
    {JOB "correlators:\n  c: {rows: [phi(0,t)]}\n", "10:", {"quotes"}},
    {JOB "correlators:\n  c: {rows: [v[i]]}\n", "10:15", {"bracket", "quotes"}},
    {"tensors: {phi(p,t): {random: 1, shape: [2]}}\n" ONE, "1:", {"quotes"}},
    {"variables: {T: 4}\ntime:\n  extent: {T}\n" ONE, "3:11", {"quotes", "\"{T}\""}},
    {"variables: {x: 4}\ncorrelators:\n  c: {x}\n", "3:6", {"quotes"}},
    {"tensors:\n  A:\n    file: {dir}/a.h5\n" ONE, "3:", {"starts with `{`", "quotes"}},
    {"tensors:\n  A:\n    dtype: >c8\n" ONE, "3:", {"starts with `>`", "quotes"}},
    {TENSOR("file: a, dtype: >c8"), "2:", {"starts with `>`", "quotes"}},
    {TENSOR("file: a.{cfg}.h5"), "2:", {"brace", "quotes"}},
    {TENSOR("file: \"C:\\data\\x.h5\""), "2:", {"backslash"}},
    {"# caf\xE9\n" ONE, "1:", {"UTF-8"}},
    {"\xFF\xFE"
     "c",
     "1:1",
     {"UTF-16"}},
    {ONE "\x1A", "2:1", {"U+001A"}},
    {"correlators: {c: \"\\0\"}", "1:18", {"NUL"}},
    {"\xC2\xA0time: {extent: 1}\n" ONE, "1:1", {"U+00A0", "no-break space"}},
    {"correlators: " SIXTEEN(SIXTEEN("[")), "1:", {"nested too deeply", "100"}},
    {"a: &a [" SIXTEEN("x,") "]\nb: &b [" SIXTEEN("*a,") "]\nc: &c [" SIXTEEN("*b,") "]\nd: &d [" SIXTEEN(
         "*c,") "]\ne: &e [" SIXTEEN("*d,") "]\nf: &f [" SIXTEEN("*e,") "]\n",
     "6:",
     {"alias", "limit"}},
};

static const bad_job SECTIONS[] = {
    {"time: {extent: 4, source: 0}\n" ONE, "1:19", {"did you mean `sources`?"}},
    {"time: {sources: 0}\n" ONE, "1:7", {"needs an `extent`"}},
    {"time: {extent: 0}\n" ONE, "1:16", {"`extent`", "at least 1"}},
    {"time: {extent: 4.5}\n" ONE, "1:16", {"`extent`", "`4.5`", "integer"}},
    {"time: {extent: 99999999999999999999}\n" ONE, "1:16", {"too large"}},
    {"time: {extent: 1000000000}\n" ONE, "1:16", {"`extent`", "limit"}},
    {"time: {extent: 4, sources: 4}\n" ONE, "1:28", {"`sources`", "0..3"}},
    {"time: {extent: 4, sources: [1, 0..2]}\n" ONE, "1:28", {"`sources` repeats the value 1"}},
    {"time: {extent: 4, sources: []}\n" ONE, "1:28", {"`sources` is empty"}},
    {"time: {extent: 4, sources: 0, 2}\n" ONE, "1:31", {"quotes"}},
    {"time: {extent: 4, separations: 3..1}\n" ONE, "1:32", {"`separations`", "must rise"}},
    {"time: {extent: 4, separations: 0..3 step 0}\n" ONE, "1:32", {"step"}},
    {"time: {extent: 4, separations: 0-3}\n" ONE, "1:33", {"`separations`", "`0..7"}},
    {"time: {extent: 4, separations: 0..9999999999}\n" ONE, "1:32", {"too many values", "limit"}},
    {"time: {extent: 4, boundary: anti-periodic}\n" ONE, "1:29", {"did you mean `antiperiodic`?"}},
    {"spin: DeGrand-Rossi\n" ONE, "1:7", {"did you mean `degrand-rossi`?"}},
    {"variables: {cfg: 1}\ncorrelators:\n  c: 2 {cgf}\n", "3:8", {"`{cgf}`", "did you mean `cfg`?"}},
    {"variables: {cfg: [1]}\n" ONE, "1:18", {"variable `cfg`", "one value"}},
    {"variables: {cfg: a}\n" TENSOR("file: \"{cfg:04d}\""), "3:", {"integer", "`cfg`"}},
    {"variables: {cfg: 1}\n" TENSOR("file: \"{cfg:x}\""), "3:", {"format", "`{cfg:04d}`"}},
    {"variables: {t: 1}\ntensors:\n  A(t): {values: [1]}\n" ONE, "3:3", {"`t`", "variable"}},
    {"tensors:\n  A(from): {file: \"a{form}\"}\n" ONE, "2:21", {"did you mean `from`?"}},
    {"tensors:\n  A(k, k): {values: [[1]]}\n" ONE, "2:8", {"`k` is repeated"}},
    {"tensors:\n  A[i]: {values: [1]}\n" ONE, "2:3", {"without indices"}},
    {"tensors:\n  2A: {values: [1]}\n" ONE, "2:3", {"name", "`2A`"}},
    {"tensors:\n  A: a.h5\n" ONE, "2:6", {"tensor `A`", "mapping"}},
    {"tensors:\n  sqrt: {values: 1}\n" ONE, "2:3", {"`sqrt`", "reserved"}},
    {TENSOR("flie: a"), "2:7", {"did you mean `file`?"}},
    {TENSOR("take: [1]"), "2:3", {"`file`, `values` or `random`"}},
    {TENSOR("file: a, values: 1"), "2:", {"`values`", "`file`"}},
    {TENSOR("file: a, dtype: <c16"), "2:", {"needs `shape`"}},
    {TENSOR("file: a, shape: [2]"), "2:", {"needs `dtype`"}},
    {TENSOR("file: a, dtype: <c16, shape: [2], offset: -1"), "2:", {"`offset`", "at least 0"}},
    {TENSOR("random: 1, shape: [2, 0]"), "2:", {"`shape` of `A`", "length 0"}},
    {TENSOR("random: 1, shape: [4000000000, 4000000000]"), "2:", {"overflows"}},
    {TENSOR("random: 1, shape: [" SIXTEEN("1,") "1]"), "2:", {"limit is 16"}},
    {TENSOR("values: [[1, 2], [3]]"), "2:24", {"ragged"}},
    {TENSOR("values: []"), "2:15", {"length 0"}},
    {TENSOR("values: [1, nan]"), "2:19", {"`values` of `A`", "`nan`"}},
    {TENSOR("values: [1e999]"), "2:16", {"`1e999`", "too large"}},
    {TENSOR("values: [1], antisymmetric: [0]"), "2:", {"two indices"}},
    {TENSOR("values: [1], antisymmetric: [0, 1], symmetric: [1, 2]"), "2:", {"two symmetry groups"}},
    {"tensors:\n  A: {values: 1}\ndefine:\n  A: 2\n" ONE, "4:3", {"`A` is declared twice", "job.yaml:2"}},
    {JOB "define:\n  ubar: 2\n" ONE, "10:3", {"`ubar`", "quark field"}},
    {"define:\n  A: B\n  B: 2 D\n  D: A\n" ONE, "4:6", {"cycle A -> B -> D -> A"}},
    {"define:\n  g4[a,b]: unit[a,b]\n" ONE, "2:", {"cycle"}},
    {"define:\n  A:\n" ONE, "2:", {"`A`", "formula", "empty"}},
    {"define:\n  A[i,i]: g5[i,i]\n" ONE, "2:7", {"`i` is repeated"}},
    {"define:\n  A(n): {0: 1, 00: 2}\n" ONE, "2:16", {"case 0", "repeated"}},
    {"define:\n  g2(k): 1\ncorrelators:\n  c: C[0,0]\n", "", {"predefined `C`", "`g2`"}},
    {"quarks: {u: tua}\ntensors:\n  tau(x, y): {values: [[1]]}\n" ONE, "1:13", {"did you mean `tau`?"}},
    {"quarks: {u: P}\ntensors:\n  P(x): {values: [1]}\n" ONE, "1:13", {"`P`", "2 keys"}},
    {"quarks: {u: {local: P}}\n" ONE, "1:10", {"`forward`"}},
    {"quarks: {u: P}\ndefine:\n  P(x, y)[a,b,i,j]: u(x)[a,i] ubar(y)[b,j]\n" ONE, "1:10", {"`P` has quark fields"}},
    {JOB "currents:\n  J(x): {fields: u ubar, forward: G}\n" ONE, "10:18", {"antiquark and then a quark"}},
    {JOB "currents:\n  J(p, x): {fields: ubar u, forward: G}\n" ONE, "10:", {"`G`", "4 keys"}},
    {JOB "currents:\n  J(x): {fields: ubar u, forward: G, loop: None}\n" ONE, "10:", {"`none`", "`None`"}},
    {JOB "currents:\n  J(x): {fields: ubar d, forward: G, loop: w}\n" ONE, "10:", {"changes flavour"}},
    {JOB "currents:\n  J(x): {fields: ubar u, forward: G, loop: phi}\n" ONE, "10:", {"`phi`", "as many keys"}},
    {JOB "currents:\n  J(x): {fields: ubar u, forward: G, loop: u}\n" ONE, "10:", {"`u`", "tensor or definition"}},
    {JOB "currents:\n  J(x): {fields: ubar u, forward: G, loop: L}\ndefine:\n  L(x): J(x)\n" ONE, "10:", {"fields"}},
    {JOB "currents:\n  J(x): {fields: ubar u, forward: G, loop: w}\ncorrelators: {c: J(0)}", "10:", {"`w`", "[2]"}},
    {"sets:\n  s: [[1, 2], [3]]\n" ONE, "2:15", {"length 1", "first has 2"}},
    {"sets:\n  s: [[1, 2], [1, 2]]\n" ONE, "2:6", {"repeats the value [1, 2]"}},
    {"sets:\n  s(n): 0..3\n" ONE, "2:9", {"`s`", "mapping"}},
    {"correlators: {a//b: 1}\n", "1:15", {"`a//b`", "empty"}},
    {"correlators: {a/..: 1}\n", "1:15", {"`..`"}},
    {"correlators: {a/b: 1, a: 2}\n", "1:23", {"`a`", "group of `a/b`"}},
    {"correlators:\n  c: 1\n  c[a]: g5[a,a]\n", "3:3", {"`c` is repeated"}},
    {"correlators:\n  c: {row: [1]}\n", "2:7", {"did you mean `rows`?"}},
    {"correlators:\n  c: {columns: [1]}\n", "2:3", {"needs `rows`"}},
    {"correlators:\n  c: {rows: []}\n", "2:13", {"`rows` of `c` is empty"}},
    {"correlators:\n  c[a]: {rows: [1]}\n", "2:3", {"`rows[a]:`"}},
    {"correlators:\n  c:\n    rows:\n      - one: 1\n", "4:9", {"leave out the `-`"}},
    {"correlators:\n  c: {for: n in 0..1, formula: n}\n", "2:3", {"`c` is repeated", "`name_{n}`"}},
    {"correlators:\n  c{m}: {for: n in 0..1, formula: n}\n", "2:4", {"`{m}`", "no key"}},
    {"correlators:\n  c{a}_{b}: {for: a in 0..99999; b in 0..99999, formula: 1}\n", "2:", {"family", "limit"}},
    {"include: nowhere.yaml\n", "1:10", {"included file `nowhere.yaml`", "No such file"}},
};

static const bad_job FORMULAS[] = {
    {FORMULA "2 phy(0,t)[i,i]\n", "10:8", {"`phy`", "did you mean `phi`?"}},
    {FORMULA "2 i\n", "10:8", {"`1i`"}},
    {FORMULA "phi(0,s)[i,i]\n", "10:12", {"unknown key `s`", "`t`, `t0`, `dt`"}},
    {"variables: {n: 1}\n" FORMULA "phi(n,t)[i,i]\n", "11:10", {"`{n}`"}},
    {"variables: {long_name: 1}\n" FORMULA "{long_name} + nothing\n", "11:", {"quotes"}},
    {"variables: {long_name: 1}\n" FORMULA "1 + {long_name} + nothing\n", "11:24", {"`nothing`"}},
    {JOB "define:\n  A: phi(0,t)[i,i]\n" ONE, "10:12", {"unknown key `t`", "own keys"}},
    {FORMULA "phi(t)[i,i]\n", "10:6", {"`phi` has 2 keys", "given 1"}},
    {FORMULA "v(t)[i]\n", "10:6", {"`v` has no keys"}},
    {FORMULA "phi(0,t)[i]\n", "10:6", {"`phi` has 2 indices", "[2, 2]", "given 1"}},
    {FORMULA "u(t)[a]\n", "10:6", {"`u` has 2 indices"}},
    {FORMULA "v[i] w(0)[i]\n", "10:11", {"`i`", "3 in `v`", "2 in `w`"}},
    {FORMULA "(v[i] + w(0)[i]) v[i]\n", "10:", {"`i`", "length"}},
    {FORMULA "u(t)[a,i] ubar(t0)[i,a]\n", "10:16", {"length"}},
    {FORMULA "v[3]\n", "10:6", {"component 3", "`v`", "length 3"}},
    {FORMULA "v[-1]\n", "10:8", {"counted from 0"}},
    {FORMULA "v[t]\n", "10:8", {"`t` is named like a key"}},
    {FORMULA "w(2)[0]\n", "10:6", {"w(", "2"}},
    {JOB "correlators:\n  c[i]: v[i] + 1\n", "10:16", {"`i`", "every term"}},
    {JOB "correlators:\n  c[i]: 2 (v[i] + 1)\n", "10:9", {"`i`", "every term"}},
    {JOB "correlators:\n  c[i]: v[i] + w(0)[i]\n", "10:16", {"`i`", "all terms"}},
    {JOB "correlators:\n  c:\n    rows[i]:\n      - v[i]\n      - w(0)[i]\n", "13:9", {"[2]", "[3]"}},
    {FORMULA "(1 + 2\n", "10:12", {"`)`"}},
    {FORMULA "1 + 2)\n", "10:11", {"closes no parenthesis"}},
    {FORMULA "1 +\n", "10:9", {"the end"}},
    {FORMULA "2 * -3\n", "10:10", {"parentheses"}},
    {FORMULA "2v[0]\n", "10:6", {"`2v`", "space"}},
    {FORMULA "1.2.3\n", "10:6", {"`1.2.3`"}},
    {FORMULA "0,5 v[0]\n", "10:7", {"decimal point"}},
    {FORMULA "v[0]^2\n", "10:10", {"no powers"}},
    {FORMULA "1 \xE2\x88\x92 2\n", "10:8", {"U+2212", "minus"}},
    {FORMULA "\xCE\xB3"
             "5[0,0]\n",
     "10:6",
     {"U+03B3", "Greek"}},
    {FORMULA "1 / (2 - 2)\n", "10:10", {"division by zero"}},
    {FORMULA "1 / v[0]\n", "10:10", {"divisor", "constant", "`v`"}},
    {FORMULA "sqrt(boundary(t))\n", "10:11", {"`sqrt`", "constant"}},
    {FORMULA "1e200 1e200\n", "10:6", {"overflows"}},
    {FORMULA "1e200 v[0] 1e200\n", "10:3", {"`c`", "overflows"}},
    {FORMULA "conj(v)[0]\n", "10:13", {"inside the parentheses"}},
    {FORMULA "conj(u(t)[0,0])\n", "10:6", {"`conj`", "`adj(...)`"}},
    {JOB "define:\n  A(t): u(t)[0,0]\ncorrelators:\n  c: conj(A(t))\n", "12:6", {"`conj`", "quark fields"}},
    {FORMULA "phi(0,2t)[i,i]\n", "10:12", {"`2t`"}},
    {FORMULA "phi(0,t/2)[i,i]\n", "10:13", {"`//`"}},
    {FORMULA "phi(0,t*t0)[i,i]\n", "10:6", {"two times"}},
    {FORMULA "phi(0,t%0)[i,i]\n", "10:6", {"division by zero"}},
    {FORMULA "phi(0,4//t)[i,i]\n", "10:6", {"divided by a time"}},
    {FORMULA "phi(0,4611686018427387904*t)[i,i]\n", "10:6", {"overflows"}},
    {FORMULA "phi(9223372036854775807+1,t)[i,i]\n", "10:6", {"overflows"}},
    {FORMULA "2 t\n", "10:8", {"number", "time `t`"}},
    {FORMULA "g(0)[a,a]\n", "10:6", {"`g` has no case 0", "1 to 5"}},
    {FORMULA "sum(t in 0..1) 1\n", "10:10", {"`t` is already a key"}},
    {FORMULA "sum(k = 0..1) 1\n", "10:12", {"`in`"}},
    {FORMULA "sum(m in 0..1, n in 0..1) 1\n", "10:21", {"separated by `;`"}},
    {FORMULA "sum(a, b in 0..1) 1\n", "10:10", {"`distinct a, b in SET`"}},
    {FORMULA "sum(distinct a, b, e in 0..1) 1\n", "10:6", {"3 distinct", "set of 2"}},
    {FORMULA "sum(d in 0..1) d\n", "10:21", {"`d` names both"}},
    {FORMULA "sum(k in 0..1) 1 + k\n", "10:25", {"unknown name `k`"}},
    {"sets: {noise: 0..1}\n" FORMULA "sum(k in nosie) k\n", "11:15", {"did you mean `noise`?"}},
    {"sets:\n  s(n): {1: 0}\n" FORMULA "sum(k in s(2)) k\n", "12:6", {"`s` has no case 2"}},
    {LINE("[4, 2, 4, 2]") "q(t)[0,0] qbar(t0)[0,0]\n", "3:10", {"[S, S, N, N]", "`P`", "[4, 2, 4, 2]"}},
    {LINE("[4, 4]") "q(t)[0,0] qbar(t0)[0,0]\n", "3:10", {"[S, S, N, N]", "[4, 4]"}},
    {LINE("[2, 2, 3, 3]") "q(t)[0,0] adj(q(t0)[0,0])\n", "5:16", {"`adj`", "`g4`", "2 spin"}},
    {LINE("[2, 2, 3, 3]") "q(t0)[0,0] qbar(t)[0,0]\n", "3:10", {"backward line", "`g5`"}},
    {"tensors:\n  g4: {values: [[1, 0], [0, 1]]}\ncorrelators:\n  c: C[0,0]\n", "4:6", {"predefined `C`", "length"}},
    {CURRENT "adj(J(t))\n", "12:6", {"`adj`", "current `J`"}},
    {CURRENT "{rows: [J(t)]}\n", "12:3", {"needs `columns`"}},
    {CURRENT "u(t)[0,0] J(t) J(t0) ubar(t0)[0,0]\n", "12:3", {"joins the currents"}},
    {FORMULA SIXTEEN(SIXTEEN("(")) "1\n", "10:", {"nested too deeply", "200"}},
    {FORMULA SIXTEEN("(v[0] + v[1]) (v[1] + v[2])") "\n", "10:3", {"`c`", "20,000,000 terms"}},
    {FORMULA FOUR(LINES_AT("0") LINES_AT("1") LINES_AT("2") LINES_AT("3")) "\n",
     "10:3",
     {"`c`", "20,000,000 Wick pairings"}},
    {FORMULA FOUR(SIXTEEN("u(t)[0,0] ubar(t0)[0,0] ")) "\n", "10:3", {"`c`", "64 quark fields"}},
    {FORMULA "sum(distinct a, b, e, f in 0..999) 1\n", "10:3", {"`c`", "limit"}},
    {"tensors:\n  A: {random: 1, shape: [4000000000]}\ncorrelators:\n  c[i,j]: A[i] A[j]\n",
     "4:3",
     {"`c`", "too large"}},
    {"tensors:\n  A: {file: a.npy}\n  B: {file: b.npy}\ncorrelators:\n  c: A[i] B[i]\n", "", {"a.npy", "b.npy"}},
    {"tensors:\n  P(x, y): {file: p.npy}\nquarks: {q: P}\ncorrelators:\n  c[a]: q(t)[a,0]\n", "2:3", {"p.npy"}},
};

static void assert_refused(const bad_job *job, const char *setting)
{
    expanded e;
    char place[64];
    expand_bytes(&e, job->text, strlen(job->text), setting);
    ck_assert_msg(e.status == QL_ERR_INPUT, "status %d for %.1000s", e.status, job->text);
    snprintf(place, sizeof place, "job.yaml:%s", job->place);
    size_t compared = strlen(place) + (place[strlen(place) - 1] != ':');
    ck_assert_msg(!*job->place || !strncmp(e.err.place, place, compared), "expected %s, got %s: %s", place, e.err.place,
                  e.err.message);
    for (size_t i = 0; i < QL_COUNT(job->words) && job->words[i]; i++)
        assert_mentions(e.err.message, job->words[i]);
    release(&e);
}

START_TEST(bad_yaml_is_explained)
{
    assert_refused(&YAML[_i], NULL);
}
END_TEST

START_TEST(bad_section_is_explained)
{
    assert_refused(&SECTIONS[_i], NULL);
}
END_TEST

START_TEST(bad_formula_is_explained)
{
    assert_refused(&FORMULAS[_i], NULL);
}
END_TEST

START_TEST(setting_needs_a_declared_variable)
{
    assert_refused(&(bad_job){"variables: {cfg: 1}\n" ONE, "", {"--set", "did you mean `cfg`?"}}, "cgf=2");
    assert_refused(&(bad_job){"variables: {cfg: 1}\n" ONE, "", {"NAME=VALUE"}}, "cfg");
}
END_TEST

START_TEST(included_files_may_not_clash_or_cycle)
{
    write_file("a.yaml", "define: {A: 1}\nspin: dirac-pauli\nvariables: {n: 1}\n");
    write_file("b.yaml", "variables: {n: 2}\n");
    write_file("loop.yaml", "include: loop.yaml\n");
    assert_refused(&(bad_job){"include: a.yaml\ndefine: {A: 2}\n" ONE, "2:10", {"`A`", "a.yaml:1"}}, NULL);
    assert_refused(&(bad_job){"include: a.yaml\nspin: degrand-rossi\n" ONE, "2:7", {"`spin`", "a.yaml:2"}}, NULL);
    assert_refused(&(bad_job){"include: [a.yaml, b.yaml]\n" ONE, "", {"`n` is declared twice"}}, NULL);
    assert_refused(&(bad_job){"include: loop.yaml\n" ONE, "", {"`loop.yaml`", "cycle"}}, NULL);
    assert_refused(&(bad_job){"include: .\n" ONE, "1:10", {"directory"}}, NULL);
}
END_TEST

START_TEST(long_chain_of_definitions_is_refused)
{
    enum { LINKS = 20000 };
    static char text[LINKS * 32];
    char *end = text + sprintf(text, ONE "define:\n  a%d: 1\n", LINKS);
    for (int i = 0; i < LINKS; i++)
        end += sprintf(end, "  a%d: 2 a%d\n", _i ? i : LINKS - 1 - i, _i ? i + 1 : LINKS - i);
    assert_refused(&(bad_job){text, "", {"nested too deeply", "1000"}}, NULL);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("bad jobs");
    TCase *tests = case_in_empty_folder(suite);
    tcase_add_loop_test(tests, bad_yaml_is_explained, 0, QL_COUNT(YAML));
    tcase_add_loop_test(tests, bad_section_is_explained, 0, QL_COUNT(SECTIONS));
    tcase_add_loop_test(tests, bad_formula_is_explained, 0, QL_COUNT(FORMULAS));
    tcase_add_test(tests, setting_needs_a_declared_variable);
    tcase_add_test(tests, included_files_may_not_clash_or_cycle);
    tcase_add_loop_test(tests, long_chain_of_definitions_is_refused, 0, 2);
    return suite;
}
