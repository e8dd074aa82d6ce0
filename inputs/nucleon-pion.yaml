# BxM: isospin 1/2 with one unit of momentum along z, where a nucleon mixes with a nucleon and a pion.
# Lines that start and end at the sink come from `tau_local`.
include: [common/sample.yaml, common/hadrons.yaml]

define:
  # The nucleon has the momentum p, and the pion the rest.
  npi(p, t)[s]:
    sqrt(2/3) pi_plus(0,0,1-p,t) neutron(0,0,p,t)[s] - sqrt(1/3) pi_zero(0,0,1-p,t) proton(0,0,p,t)[s]

correlators:
  nucleon_pion:
    rows:
      nucleon: proton(0,0,1,t)[0]
      nucleon_{p}_pion:
        for: p in 0..1
        formula: npi(p,t)[0]
