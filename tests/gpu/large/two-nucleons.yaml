# For timing a GPU: a correlator matrix of 4 two-nucleon operators, on random tensors with N vectors.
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
  baryon(n,x,y,z,t):
    random: 1
    shape: ['{N}', '{N}', '{N}']
quarks:
  u: tau
  d: tau
define:
  cg5[a,b]: g2[a,c] g4[c,e] g5[e,b]
  diquark[a,b]: (cg5[a,b] + cg5[a,c] g4[c,b]) / 2
  proton(n,x,y,z,t)[s]: baryon(n,x,y,z,t)[i,j,k] u(t)[s,i] u(t)[a,j] diquark[a,b] d(t)[b,k]
  neutron(n,x,y,z,t)[s]: baryon(n,x,y,z,t)[i,j,k] d(t)[s,i] d(t)[a,j] diquark[a,b] u(t)[b,k]
  op0(t):
  - 1.0 proton(0,0,0,0,t)[0] neutron(0,0,0,0,t)[0]
  op1(t):
  - 0.4082482904638631 proton(0,-1,0,0,t)[0] neutron(0,1,0,0,t)[0]
  - 0.4082482904638631 proton(0,0,-1,0,t)[0] neutron(0,0,1,0,t)[0]
  - 0.4082482904638631 proton(0,0,0,-1,t)[0] neutron(0,0,0,1,t)[0]
  - 0.4082482904638631 proton(0,0,0,1,t)[0] neutron(0,0,0,-1,t)[0]
  - 0.4082482904638631 proton(0,0,1,0,t)[0] neutron(0,0,-1,0,t)[0]
  - 0.4082482904638631 proton(0,1,0,0,t)[0] neutron(0,-1,0,0,t)[0]
  op2(t):
  - 0.2886751345948129 proton(0,-1,-1,0,t)[0] neutron(0,1,1,0,t)[0]
  - 0.2886751345948129 proton(0,-1,0,-1,t)[0] neutron(0,1,0,1,t)[0]
  - 0.2886751345948129 proton(0,-1,0,1,t)[0] neutron(0,1,0,-1,t)[0]
  - 0.2886751345948129 proton(0,-1,1,0,t)[0] neutron(0,1,-1,0,t)[0]
  - 0.2886751345948129 proton(0,0,-1,-1,t)[0] neutron(0,0,1,1,t)[0]
  - 0.2886751345948129 proton(0,0,-1,1,t)[0] neutron(0,0,1,-1,t)[0]
  - 0.2886751345948129 proton(0,0,1,-1,t)[0] neutron(0,0,-1,1,t)[0]
  - 0.2886751345948129 proton(0,0,1,1,t)[0] neutron(0,0,-1,-1,t)[0]
  - 0.2886751345948129 proton(0,1,-1,0,t)[0] neutron(0,-1,1,0,t)[0]
  - 0.2886751345948129 proton(0,1,0,-1,t)[0] neutron(0,-1,0,1,t)[0]
  - 0.2886751345948129 proton(0,1,0,1,t)[0] neutron(0,-1,0,-1,t)[0]
  - 0.2886751345948129 proton(0,1,1,0,t)[0] neutron(0,-1,-1,0,t)[0]
  op3(t):
  - 0.4082482904638631 proton(0,-2,0,0,t)[0] neutron(0,2,0,0,t)[0]
  - 0.4082482904638631 proton(0,0,-2,0,t)[0] neutron(0,0,2,0,t)[0]
  - 0.4082482904638631 proton(0,0,0,-2,t)[0] neutron(0,0,0,2,t)[0]
  - 0.4082482904638631 proton(0,0,0,2,t)[0] neutron(0,0,0,-2,t)[0]
  - 0.4082482904638631 proton(0,0,2,0,t)[0] neutron(0,0,-2,0,t)[0]
  - 0.4082482904638631 proton(0,2,0,0,t)[0] neutron(0,-2,0,0,t)[0]
correlators:
  two-nucleons:
    rows:
    - op0(t)
    - op1(t)
    - op2(t)
    - op3(t)
