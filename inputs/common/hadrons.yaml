# Pions and nucleons with a momentum, for any job that declares `tau`, `tau_local`, `meson` and `baryon`.
quarks:
  u: {forward: tau, local: tau_local}
  d: {forward: tau, local: tau_local}

define:
  # Lowering isospin takes u to d and dbar to -ubar, so standard Clebsch-Gordan coefficients fit pions and nucleons.
  vertex(x, y, z, t)[a,b,i,j]: g5[a,b] meson(x,y,z,t)[i,j]
  pi_plus(x, y, z, t): dbar(t)[a,i] vertex(x,y,z,t)[a,b,i,j] u(t)[b,j]
  pi_zero(x, y, z, t): vertex(x,y,z,t)[a,b,i,j] (dbar(t)[a,i] d(t)[b,j] - ubar(t)[a,i] u(t)[b,j]) / sqrt(2)

  # All three quarks have positive parity. With the phases of Condon and Shortley, the spins along z are:
  #   spin: degrand-rossi (the default)    up is proton[1], down is -proton[0]
  #   spin: dirac-pauli                    up is proton[0], down is proton[1]
  diquark[a,b]: C[a,c] g5[c,e] Pplus[e,b]
  proton(x, y, z, t)[s]: baryon(x,y,z,t)[i,j,k] Pplus[s,r] u(t)[r,i] u(t)[a,j] diquark[a,b] d(t)[b,k]
  neutron(x, y, z, t)[s]: baryon(x,y,z,t)[i,j,k] Pplus[s,r] d(t)[r,i] u(t)[a,j] diquark[a,b] d(t)[b,k]
