# For timing a GPU: a correlator matrix of 8 single-meson and 4 two-meson operators, on random tensors with N vectors.
format: 1
variables:
  N: 512
  sources: 12, 28, 44, 60
  separations: 1..16
time:
  extent: 64
  sources: '{sources}'
  separations: '{separations}'
spin: degrand-rossi
tensors:
  tau(to,from):
    random: 0
    shape: [4, 4, '{N}', '{N}']
  meson(n,x,y,z,t):
    random: 1
    shape: ['{N}', '{N}']
quarks:
  u: tau
  d: tau
define:
  pip(x,y,z,t): dbar(t)[a,i] g5[a,b] meson(0,x,y,z,t)[i,j] u(t)[b,j]
  pi0(x,y,z,t): g5[a,b] meson(0,x,y,z,t)[i,j] (ubar(t)[a,i] u(t)[b,j] - dbar(t)[a,i] d(t)[b,j]) / sqrt(2)
  g15[a,b]: g1[a,c] g5[c,b]
  g24[a,b]: g2[a,c] g4[c,b]
  g245[a,b]: g2[a,c] g4[c,e] g5[e,b]
  g25[a,b]: g2[a,c] g5[c,b]
  g35[a,b]: g3[a,c] g5[c,b]
  op0(t):
  - 1.0 dbar(t)[a,i] g2[a,b] meson(0,0,0,0,t)[i,j] u(t)[b,j]
  op1(t):
  - 1.0 dbar(t)[a,i] g24[a,b] meson(0,0,0,0,t)[i,j] u(t)[b,j]
  op2(t):
  - 1.0 dbar(t)[a,i] g25[a,b] meson(0,0,0,0,t)[i,j] u(t)[b,j]
  op3(t):
  - 1.0 dbar(t)[a,i] g245[a,b] meson(0,0,0,0,t)[i,j] u(t)[b,j]
  op4(t):
  - 1.0 dbar(t)[a,i] g4[a,b] meson(2,0,0,0,t)[i,j] u(t)[b,j]
  op5(t):
  - 0.7071067811865475 dbar(t)[a,i] g3[a,b] meson(1,0,0,0,t)[i,j] u(t)[b,j]
  - -0.7071067811865475 dbar(t)[a,i] g1[a,b] meson(3,0,0,0,t)[i,j] u(t)[b,j]
  op6(t):
  - 0.7071067811865475 dbar(t)[a,i] g35[a,b] meson(1,0,0,0,t)[i,j] u(t)[b,j]
  - -0.7071067811865475 dbar(t)[a,i] g15[a,b] meson(3,0,0,0,t)[i,j] u(t)[b,j]
  op7(t):
  - 0.5773502691896258 dbar(t)[a,i] g24[a,b] meson(12,0,0,0,t)[i,j] u(t)[b,j]
  - 0.5773502691896258 dbar(t)[a,i] g24[a,b] meson(4,0,0,0,t)[i,j] u(t)[b,j]
  - 0.5773502691896258 dbar(t)[a,i] g24[a,b] meson(8,0,0,0,t)[i,j] u(t)[b,j]
  op8(t):
  - -0.7071067811865475 pip(0,-1,0,t) pi0(0,1,0,t)
  - 0.7071067811865475 pip(0,1,0,t) pi0(0,-1,0,t)
  op9(t):
  - -0.35355339059327373 pip(-1,-1,0,t) pi0(1,1,0,t)
  - 0.35355339059327373 pip(-1,1,0,t) pi0(1,-1,0,t)
  - -0.35355339059327373 pip(0,-1,-1,t) pi0(0,1,1,t)
  - -0.35355339059327373 pip(0,-1,1,t) pi0(0,1,-1,t)
  - 0.35355339059327373 pip(0,1,-1,t) pi0(0,-1,1,t)
  - 0.35355339059327373 pip(0,1,1,t) pi0(0,-1,-1,t)
  - -0.35355339059327373 pip(1,-1,0,t) pi0(-1,1,0,t)
  - 0.35355339059327373 pip(1,1,0,t) pi0(-1,-1,0,t)
  op10(t):
  - -0.35355339059327373 pip(-1,-1,-1,t) pi0(1,1,1,t)
  - -0.35355339059327373 pip(-1,-1,1,t) pi0(1,1,-1,t)
  - 0.35355339059327373 pip(-1,1,-1,t) pi0(1,-1,1,t)
  - 0.35355339059327373 pip(-1,1,1,t) pi0(1,-1,-1,t)
  - -0.35355339059327373 pip(1,-1,-1,t) pi0(-1,1,1,t)
  - -0.35355339059327373 pip(1,-1,1,t) pi0(-1,1,-1,t)
  - 0.35355339059327373 pip(1,1,-1,t) pi0(-1,-1,1,t)
  - 0.35355339059327373 pip(1,1,1,t) pi0(-1,-1,-1,t)
  op11(t):
  - -0.7071067811865475 pip(0,-2,0,t) pi0(0,2,0,t)
  - 0.7071067811865475 pip(0,2,0,t) pi0(0,-2,0,t)
correlators:
  two-mesons:
    rows:
    - op0(t)
    - op1(t)
    - op2(t)
    - op3(t)
    - op4(t)
    - op5(t)
    - op6(t)
    - op7(t)
    - op8(t)
    - op9(t)
    - op10(t)
    - op11(t)
