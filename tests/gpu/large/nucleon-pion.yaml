# For timing a GPU: a correlator matrix of 2 nucleon and 6 nucleon-pion operators, on random tensors with N vectors.
format: 1
variables:
  N: 64
  sources: 12, 28, 44, 60
  separations: 1..16
time:
  extent: 64
  sources: '{sources}'
  separations: '{separations}'
spin: dirac-pauli
tensors:
  tau(to,from):
    random: 0
    shape: [4, 4, '{N}', '{N}']
  meson(n,x,y,z,t):
    random: 1
    shape: ['{N}', '{N}']
  baryon(n,x,y,z,t):
    random: 2
    shape: ['{N}', '{N}', '{N}']
  spinor(k):
    values:
    - [1.0+0.0i, 0.0+0.0i, 0, 0]
    - [-1.0+0.0i, 0.0+0.0i, 0, 0]
    - [0.4472135954999579+0.0i, -0.8944271909999159+0.0i, 0, 0]
    - [0.4472135954999579+0.0i, 0.0+0.8944271909999159i, 0, 0]
    - [0.4472135954999579+0.0i, 0.0-0.8944271909999159i, 0, 0]
    - [0.4472135954999579+0.0i, 0.8944271909999159+0.0i, 0, 0]
    - [-0.4472135954999579+0.0i, -0.8944271909999159+0.0i, 0, 0]
    - [-0.4472135954999579+0.0i, 0.0+0.8944271909999159i, 0, 0]
    - [-0.4472135954999579+0.0i, 0.0-0.8944271909999159i, 0, 0]
    - [-0.4472135954999579+0.0i, 0.8944271909999159+0.0i, 0, 0]
    - [1.0+0.0i, 0.0+0.0i, 0, 0]
    - [-0.3333333333333333+0.0i, -0.6666666666666666+0.6666666666666666i, 0, 0]
    - [-0.3333333333333333+0.0i, -0.6666666666666666-0.6666666666666666i, 0, 0]
    - [-0.3333333333333333+0.0i, 0.6666666666666666+0.6666666666666666i, 0, 0]
    - [-0.3333333333333333+0.0i, 0.6666666666666666-0.6666666666666666i, 0, 0]
quarks:
  u: tau
  d: tau
define:
  pip(x,y,z,t): dbar(t)[a,i] g5[a,b] meson(0,x,y,z,t)[i,j] u(t)[b,j]
  pi0(x,y,z,t): g5[a,b] meson(0,x,y,z,t)[i,j] (ubar(t)[a,i] u(t)[b,j] - dbar(t)[a,i] d(t)[b,j]) / sqrt(2)
  cg5[a,b]: g2[a,c] g4[c,e] g5[e,b]
  diquark[a,b]: (cg5[a,b] + cg5[a,c] g4[c,b]) / 2
  proton(n,x,y,z,t)[s]: baryon(n,x,y,z,t)[i,j,k] u(t)[s,i] u(t)[a,j] diquark[a,b] d(t)[b,k]
  neutron(n,x,y,z,t)[s]: baryon(n,x,y,z,t)[i,j,k] d(t)[s,i] d(t)[a,j] diquark[a,b] u(t)[b,k]
  op0(t):
  - proton(0,0,0,1,t)[0]
  op1(t):
  - proton(1,0,0,1,t)[0]
  op2(t):
  - 1.0 spinor(0)[s] (proton(0,0,0,1,t)[s] pi0(0,0,0,t) - sqrt(2) neutron(0,0,0,1,t)[s] pip(0,0,0,t)) / sqrt(3)
  op3(t):
  - 1.0 spinor(1)[s] (proton(0,0,0,0,t)[s] pi0(0,0,1,t) - sqrt(2) neutron(0,0,0,0,t)[s] pip(0,0,1,t)) / sqrt(3)
  op4(t):
  - 0.5 spinor(2)[s] (proton(0,-1,0,1,t)[s] pi0(1,0,0,t) - sqrt(2) neutron(0,-1,0,1,t)[s] pip(1,0,0,t)) / sqrt(3)
  - 0.5 spinor(3)[s] (proton(0,0,-1,1,t)[s] pi0(0,1,0,t) - sqrt(2) neutron(0,0,-1,1,t)[s] pip(0,1,0,t)) / sqrt(3)
  - 0.5 spinor(4)[s] (proton(0,0,1,1,t)[s] pi0(0,-1,0,t) - sqrt(2) neutron(0,0,1,1,t)[s] pip(0,-1,0,t)) / sqrt(3)
  - 0.5 spinor(5)[s] (proton(0,1,0,1,t)[s] pi0(-1,0,0,t) - sqrt(2) neutron(0,1,0,1,t)[s] pip(-1,0,0,t)) / sqrt(3)
  op5(t):
  - 0.5 spinor(6)[s] (proton(0,-1,0,0,t)[s] pi0(1,0,1,t) - sqrt(2) neutron(0,-1,0,0,t)[s] pip(1,0,1,t)) / sqrt(3)
  - 0.5 spinor(7)[s] (proton(0,0,-1,0,t)[s] pi0(0,1,1,t) - sqrt(2) neutron(0,0,-1,0,t)[s] pip(0,1,1,t)) / sqrt(3)
  - 0.5 spinor(8)[s] (proton(0,0,1,0,t)[s] pi0(0,-1,1,t) - sqrt(2) neutron(0,0,1,0,t)[s] pip(0,-1,1,t)) / sqrt(3)
  - 0.5 spinor(9)[s] (proton(0,1,0,0,t)[s] pi0(-1,0,1,t) - sqrt(2) neutron(0,1,0,0,t)[s] pip(-1,0,1,t)) / sqrt(3)
  op6(t):
  - 1.0 spinor(10)[s] (proton(0,0,0,2,t)[s] pi0(0,0,-1,t) - sqrt(2) neutron(0,0,0,2,t)[s] pip(0,0,-1,t)) / sqrt(3)
  op7(t):
  - 0.5 spinor(11)[s] (proton(0,-1,-1,0,t)[s] pi0(1,1,1,t) - sqrt(2) neutron(0,-1,-1,0,t)[s] pip(1,1,1,t)) / sqrt(3)
  - 0.5 spinor(12)[s] (proton(0,-1,1,0,t)[s] pi0(1,-1,1,t) - sqrt(2) neutron(0,-1,1,0,t)[s] pip(1,-1,1,t)) / sqrt(3)
  - 0.5 spinor(13)[s] (proton(0,1,-1,0,t)[s] pi0(-1,1,1,t) - sqrt(2) neutron(0,1,-1,0,t)[s] pip(-1,1,1,t)) / sqrt(3)
  - 0.5 spinor(14)[s] (proton(0,1,1,0,t)[s] pi0(-1,-1,1,t) - sqrt(2) neutron(0,1,1,0,t)[s] pip(-1,-1,1,t)) / sqrt(3)
correlators:
  nucleon-pion:
    rows:
    - op0(t)
    - op1(t)
    - op2(t)
    - op3(t)
    - op4(t)
    - op5(t)
    - op6(t)
    - op7(t)
