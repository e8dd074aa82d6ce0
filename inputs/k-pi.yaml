# K pi scattering in S and P waves. In flight the two mix, since the masses differ.
include: common/elementals.yaml

hadrons:
  pi:    {quarks: dbar u, gamma: g5}
  K:     {quarks: sbar u, gamma: g5}
  kappa: {quarks: sbar u, gamma: 1}
  Kstar: {quarks: sbar u, spin: 1-}

channels:
  I1h:
    hadrons: [kappa, Kstar, K pi]
    isospin: 1/2
    frames: &frames [[0,0,0], [0,0,1], [0,1,1]]
    irreps: [0+, 1-]
    p2: {sum: 3}
  I3h:
    hadrons: K pi
    isospin: 3/2
    frames: *frames
    irreps: 0+
    p2: {sum: 3}
