"""A current's disconnected diagrams are computed, left out on request, or shown to cancel. They are never just lost."""

import unittest

from data.support import InEmptyFolder, write_job

LINE = {"shape": [4, 4, 2, 2]}
BASE = {
    "time": {"extent": 8, "sources": [0, 6], "separations": "1..2"},
    "tensors": {
        "tau(to, from)": LINE | {"random": 1},
        "heavy(to, from)": LINE | {"random": 2},
        "G(to, p, x, from)": LINE | {"random": 3},
        "H(to, p, x, from)": LINE | {"random": 4},
        "L(p, x)": {"random": 5, "shape": []},
    },
    "quarks": {"u": "tau", "d": "tau", "s": "heavy"},
    "define": {
        "pi(t)": "dbar(t)[a,i] g5[a,b] u(t)[b,i]",
        "neutral(sign, t)": "g5[a,b] (ubar(t)[a,i] u(t)[b,i] + sign dbar(t)[a,i] d(t)[b,i])",
        "twice(p, x)": "L(p,x) + L(p,x+0)",
        "isovector(p, x)": "(U(p,x) - D(p,x)) / sqrt(2)",
    },
}


def job(entry, **changes):
    currents = {"U": {"fields": "ubar u"}, "D": {"fields": "dbar d"}, "S": {"fields": "sbar s"}}
    currents = {f"{name}(p, x)": {"forward": "G"} | own | changes.get(name, {}) for name, own in currents.items()}
    return BASE | {"currents": currents, "correlators": {"c": entry}}


def in_pion(current):
    return f"pi(t0+3) ({current}) adj(pi(t0))"


NONE = {"loop": "none"}


class Loops(InEmptyFolder):
    def value(self, entry, **changes):
        return self.run_job(job(entry, **changes))["c"]

    def test_a_loop_is_subtracted_from_the_connected_part(self):
        for loop, written in (("L", "L(1,t)"), ("twice", "2 L(1,t)")):
            got = self.value(in_pion("U(1,t)"), U={"loop": loop})
            self.assert_close(got, self.value(in_pion(f"U(1,t) - {written}"), U=NONE))

    def test_a_flavour_that_the_hadron_lacks_has_only_its_loop(self):
        self.assert_close(self.value(in_pion("S(0,t)"), S={"loop": "L"}), self.value(in_pion("-L(0,t)")))

    def test_loops_that_cancel_need_no_word(self):
        for entry in (
            in_pion("U(1,t) - D(1,t0+dt)"),
            {"rows": ["pi(t0+3) isovector(0,t)"], "columns": ["adj(pi(t0))"]},
            "neutral(1,t0+3) U(0,t) adj(neutral(-1,t0))",  # Without the current, isospin forbids it.
        ):
            self.assert_close(self.value(entry), self.value(entry, U=NONE, D=NONE))

    def test_loops_that_do_not_cancel_are_refused(self):
        for refused in (
            job(in_pion("U(0,t)")),
            job(in_pion("S(0,t)")),
            job("U(0,t)"),
            job(in_pion("U(0,t) + D(0,t)")),
            job(in_pion("U(0,t) - 0.999999 D(0,t)")),
            job(in_pion("U(0,t) - D(1,t)")),
            job(in_pion("U(0,t) - D(0,t+1)")),
            job(in_pion("U(0,t) - S(0,t)")),
            job(in_pion("U(0,t) - D(0,t)"), D={"forward": "H"}),
            job(in_pion("U(0,t) - D(0,t)"), D={"loop": "L"}),
            job({"rows": ["pi(t0+3) U(0,t)", "-pi(t0+3) D(0,t)"], "columns": ["adj(pi(t0))"]}),
        ):
            self.refused_job(["`loop: L`", "`loop: none`"], refused)
        self.refused(["`S`", "`loop: none`"], "check", write_job(job(in_pion("isovector(0,t) + S(0,t)"))))


unittest.main()
