# Three-point functions: the up quark's charge density inside a pion and a proton. The sink stays a quarter of the
# lattice after the source, and the current runs over t. Divide by the two-point functions for matrix elements.
include: [common/sample.yaml, common/hadrons.yaml]
variables: {separations: 1..7}

tensors:
  G(to, p, t, from):                   # generalised perambulator: g4 at time t, with the momentum p along z
    file: "{data}/generalised.h5"
    dataset: /vector/p0_0_{p}/source_{from}/sink_{to}

currents:
  charge(p, t): {fields: ubar u, forward: G, loop: none}   # the connected diagrams alone

define:
  pion_sink(p, from): pi_plus(0,0,p,from+{T}//4)
  proton_sink(from): proton(0,0,0,from+{T}//4)[0]

correlators:
  pion/two_point: pion_sink(0,t0) adj(pi_plus(0,0,0,t0))
  pion/transfer_{p}:
    for: p in 0..1
    formula: pion_sink(-p,t0) charge(p,t) adj(pi_plus(0,0,0,t0))
  proton/two_point: proton_sink(t0) adj(proton(0,0,0,t0)[0])
  proton/charge: proton_sink(t0) charge(0,t) adj(proton(0,0,0,t0)[0])
