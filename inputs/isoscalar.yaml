# The sigma and f0: light and strange scalars, two pions and two kaons, with I = 0 and G = +1.
# The matrix at rest includes the operators' vacuum expectation values.
include: common/elementals.yaml

hadrons:
  pi:    {quarks: dbar u, gamma: g5}
  K:     {quarks: sbar u, gamma: g5}
  Kbar:  {quarks: dbar s, gamma: g5}
  sigma: {quarks: ubar u, gamma: 1}            # (ubar u + dbar d) / sqrt(2)
  f0:    {quarks: sbar s, gamma: 1}

channels:
  scalar:
    hadrons: [sigma, f0, pi pi, K Kbar]
    isospin: 0
    G: +1
    frames: [[0,0,0], [0,0,1]]
    irreps: 0+
    p2: {sum: 2}
