"""Writes Redstar's XML input."""


def tag(name, *content):
    return f"<{name}>{''.join(map(str, content))}</{name}>\n"


def items(name, contents):
    return tag(name, *(tag("elem", content) for content in contents))


def hadron(name, star="0 0 0", more=""):
    return tag("name", name) + tag("mom_class", star) + more


def coupling(flavour, irrep, star="0 0 0", left=1, right=2, slot="a"):
    target = tag("slot", slot) + tag("F", flavour) + tag("irrep", irrep) + tag("mom_class", star)
    return tag("left", left) + tag("right", right) + tag("target", target)


def operator(hadrons, flavour=(2, 0, 2), row=1, momentum="0 0 0", couplings=()):
    """All of an <Irrep> but `creation_op`."""
    hadrons = [hadrons] if isinstance(hadrons, str) else hadrons
    return (
        tag("smearedP", "true")
        + tag("flavor", *map(tag, ("twoI", "threeY", "twoI_z"), flavour))
        + tag("irmom", tag("row", row), tag("mom", momentum))
        + tag("Op", items("Operators", hadrons), items("CGs", couplings))
    )


def point(time, creates, irrep):
    return tag("t_slice", time) + tag("Irrep", tag("creation_op", str(creates).lower()), irrep)


def two_point(sink, source=None):
    return [point(-2, False, sink), point(0, True, source or sink)]


def document(entries, version=14, extent=8, origin=3, vectors=3, folder="data"):
    listed = items("NPointList", [items("NPoint", points) for points in entries])
    flags = tag("autoIrrepCG", "true") + tag("rephaseIrrepCG", "true")
    tables = tag("cgc_options", flags, tag("enableCGTargetMomRotation", "true"), tag("autoCGVersion", 1))
    settings = [
        tag("version", version),
        tag("Nt_corr", extent),
        tag("t_origin", origin),
        tag("bc_spec", -1),
        tag("convertUDtoL", "true"),
        tag("average_1pt_diagrams", "false"),
        tag("Layout", tag("lattSize", f"4 4 4 {extent}"), tag("decayDir", 3)),
    ]
    masses = items("FlavorToMass", [tag("flavor", f) + tag("mass", m) for f, m in (("l", "U0.1"), ("s", "U0.2"))])
    kinds = {"prop_dbs": "prop", "smeared_meson_dbs": "meson", "smeared_baryon_dbs": "baryon"}
    files = [items(name, [f"{folder}/{kind}.1000.sdb"]) for name, kind in kinds.items()]
    text = tag(
        "RedstarNPt",
        tag("Param", *settings, flags + listed) if version == 11 else tag("Param", *settings, tables) + listed,
        tag("DBFiles", "<proj_op_xmls/>", tag("output_db", "out.sdb")),
        tag("ColorVec", tag("Param", tag("num_vecs", vectors), masses), tag("DBFiles", *files)),
    )
    return '<?xml version="1.0"?>\n' + (text.replace("mom_class", "mom_type") if version == 11 else text)
