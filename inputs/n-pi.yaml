# N pi scattering with both isospins: the nucleon, and the Delta resonance.
# `quarkloom sample --baryon-p2 4` has the baryons for more frames and a higher `p2`.
include: common/elementals.yaml

hadrons:
  pi:    {quarks: dbar u, gamma: g5}
  N:     {quarks: u u d, spin: 1/2+, upper: true}
  Delta: {quarks: u u u, spin: 3/2+, upper: true}

channels:
  I1h:
    hadrons: [N, N pi]
    isospin: 1/2
    frames: [[0,0,0], [0,0,1]]
    irreps: [1/2+, 1/2-]
    p2: {each: 1}
  I3h:
    hadrons: [Delta, N pi]
    isospin: 3/2
    frames: [[0,0,0], [0,0,1]]
    irreps: [1/2-, 3/2+]
    p2: {each: 1}
