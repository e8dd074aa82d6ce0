# The rho resonance in five frames: rho and two pions with I = 1, in every irrep that holds a P wave.
# On the sample's 21 plane waves a meson with p^2 = 3 vanishes, and so do the rows that have one.
include: common/elementals.yaml

hadrons:
  pi:  {quarks: dbar u, gamma: g5}
  rho: {quarks: dbar u, spin: 1-, C: -1}       # add `derivatives: 0..2` for a larger basis

channels:
  rho:
    hadrons: [rho, pi pi]
    isospin: 1
    frames: [[0,0,0], [0,0,1], [0,1,1], [1,1,1], [0,0,2]]
    irreps: 1-
    p2: {each: 4}
