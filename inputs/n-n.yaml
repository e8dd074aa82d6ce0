# Two nucleons: the deuteron's channel with I = 0, and the dineutron's with I = 1.
# `quarkloom sample --baryon-p2 4` has the baryons for more frames and a higher `p2`.
include: common/elementals.yaml

hadrons:
  N: {quarks: u u d, spin: 1/2+, upper: true}

channels:
  deuteron:
    hadrons: N N
    isospin: 0
    frames: [[0,0,0], [0,0,1]]
    irreps: 1+
    p2: {each: 1}
  dineutron:
    hadrons: N N
    isospin: 1
    I3: -1
    frames: [[0,0,0], [0,0,1]]
    irreps: 0+
    p2: {each: 1}
