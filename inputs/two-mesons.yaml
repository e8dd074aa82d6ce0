# MxM: two pions of isospin 2 at rest, in an S wave over three momentum shells. This job needs no other file.
variables: {data: ., T: 32, sources: "0, 16", separations: 1..8}
time: {extent: "{T}", sources: "{sources}", separations: "{separations}"}

tensors:
  tau(to, from):                       # perambulator [spin, spin, vector, vector]
    file: "{data}/perambulators.h5"
    dataset: /light/source_{from}
  phi(x, y, z, t):                     # meson elemental [vector, vector]
    file: "{data}/elementals.h5"
    dataset: /meson/p{x}_{y}_{z}
    adjoint: phi(-x, -y, -z, t)        # so a quark loop and its reverse are contracted once

quarks: {u: tau, d: tau}

sets:
  shell(n):                            # the momenta with |p|^2 = n
    0: [[0, 0, 0]]
    1: [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]]
    2: [[1, 1, 0], [1, -1, 0], [-1, 1, 0], [-1, -1, 0], [1, 0, 1], [1, 0, -1],
        [-1, 0, 1], [-1, 0, -1], [0, 1, 1], [0, 1, -1], [0, -1, 1], [0, -1, -1]]

define:
  pi(x, y, z, t): dbar(t)[a,i] g5[a,b] phi(x,y,z,t)[i,j] u(t)[b,j]

correlators:
  pion/shell_{n}:                      # single pions, for the energies without interaction
    for: n in 0..2
    formula: mean(x, y, z in shell(n)) pi(x,y,z,t) adj(pi(x,y,z,t0))
  two_pions:                           # 3 x 3; the columns are the rows' adjoints
    rows:
      shell_{n}:
        for: n in 0..2
        formula: mean(x, y, z in shell(n)) pi(x,y,z,t) pi(-x,-y,-z,t)
