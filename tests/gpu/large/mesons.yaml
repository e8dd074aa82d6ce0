# For timing a GPU: a correlator matrix of 24 single-meson operators, on random tensors with N vectors.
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
  g14[a,b]: g1[a,c] g4[c,b]
  g145[a,b]: g1[a,c] g4[c,e] g5[e,b]
  g15[a,b]: g1[a,c] g5[c,b]
  g24[a,b]: g2[a,c] g4[c,b]
  g245[a,b]: g2[a,c] g4[c,e] g5[e,b]
  g25[a,b]: g2[a,c] g5[c,b]
  g34[a,b]: g3[a,c] g4[c,b]
  g345[a,b]: g3[a,c] g4[c,e] g5[e,b]
  g35[a,b]: g3[a,c] g5[c,b]
  g44[a,b]: g4[a,c] g4[c,b]
  g45[a,b]: g4[a,c] g5[c,b]
  op0(t):
  - 1.0 dbar(t)[a,i] g35[a,b] meson(0,0,0,0,t)[i,j] u(t)[b,j]
  op1(t):
  - 1.0 dbar(t)[a,i] g345[a,b] meson(0,0,0,0,t)[i,j] u(t)[b,j]
  op2(t):
  - 1.0 dbar(t)[a,i] g44[a,b] meson(3,0,0,0,t)[i,j] u(t)[b,j]
  op3(t):
  - 1.0 dbar(t)[a,i] g4[a,b] meson(3,0,0,0,t)[i,j] u(t)[b,j]
  op4(t):
  - 1.0 dbar(t)[a,i] g5[a,b] meson(3,0,0,0,t)[i,j] u(t)[b,j]
  op5(t):
  - 1.0 dbar(t)[a,i] g45[a,b] meson(3,0,0,0,t)[i,j] u(t)[b,j]
  op6(t):
  - 0.7071067811865475 dbar(t)[a,i] g1[a,b] meson(2,0,0,0,t)[i,j] u(t)[b,j]
  - -0.7071067811865475 dbar(t)[a,i] g2[a,b] meson(1,0,0,0,t)[i,j] u(t)[b,j]
  op7(t):
  - 0.7071067811865475 dbar(t)[a,i] g14[a,b] meson(2,0,0,0,t)[i,j] u(t)[b,j]
  - -0.7071067811865475 dbar(t)[a,i] g24[a,b] meson(1,0,0,0,t)[i,j] u(t)[b,j]
  op8(t):
  - 0.7071067811865475 dbar(t)[a,i] g15[a,b] meson(2,0,0,0,t)[i,j] u(t)[b,j]
  - -0.7071067811865475 dbar(t)[a,i] g25[a,b] meson(1,0,0,0,t)[i,j] u(t)[b,j]
  op9(t):
  - 0.7071067811865475 dbar(t)[a,i] g145[a,b] meson(2,0,0,0,t)[i,j] u(t)[b,j]
  - -0.7071067811865475 dbar(t)[a,i] g245[a,b] meson(1,0,0,0,t)[i,j] u(t)[b,j]
  op10(t):
  - 0.5773502691896258 dbar(t)[a,i] g34[a,b] meson(4,0,0,0,t)[i,j] u(t)[b,j]
  - 0.5773502691896258 dbar(t)[a,i] g34[a,b] meson(8,0,0,0,t)[i,j] u(t)[b,j]
  - 0.5773502691896258 dbar(t)[a,i] g34[a,b] meson(12,0,0,0,t)[i,j] u(t)[b,j]
  op11(t):
  - 0.5773502691896258 dbar(t)[a,i] g35[a,b] meson(4,0,0,0,t)[i,j] u(t)[b,j]
  - 0.5773502691896258 dbar(t)[a,i] g35[a,b] meson(8,0,0,0,t)[i,j] u(t)[b,j]
  - 0.5773502691896258 dbar(t)[a,i] g35[a,b] meson(12,0,0,0,t)[i,j] u(t)[b,j]
  op12(t):
  - 0.5773502691896258 dbar(t)[a,i] g345[a,b] meson(4,0,0,0,t)[i,j] u(t)[b,j]
  - 0.5773502691896258 dbar(t)[a,i] g345[a,b] meson(8,0,0,0,t)[i,j] u(t)[b,j]
  - 0.5773502691896258 dbar(t)[a,i] g345[a,b] meson(12,0,0,0,t)[i,j] u(t)[b,j]
  op13(t):
  - 0.7071067811865475 dbar(t)[a,i] g44[a,b] meson(5,0,0,0,t)[i,j] u(t)[b,j]
  - -0.7071067811865475 dbar(t)[a,i] g44[a,b] meson(7,0,0,0,t)[i,j] u(t)[b,j]
  op14(t):
  - 0.7071067811865475 dbar(t)[a,i] g4[a,b] meson(5,0,0,0,t)[i,j] u(t)[b,j]
  - -0.7071067811865475 dbar(t)[a,i] g4[a,b] meson(7,0,0,0,t)[i,j] u(t)[b,j]
  op15(t):
  - 0.7071067811865475 dbar(t)[a,i] g5[a,b] meson(5,0,0,0,t)[i,j] u(t)[b,j]
  - -0.7071067811865475 dbar(t)[a,i] g5[a,b] meson(7,0,0,0,t)[i,j] u(t)[b,j]
  op16(t):
  - 0.7071067811865475 dbar(t)[a,i] g45[a,b] meson(5,0,0,0,t)[i,j] u(t)[b,j]
  - -0.7071067811865475 dbar(t)[a,i] g45[a,b] meson(7,0,0,0,t)[i,j] u(t)[b,j]
  op17(t):
  - 0.5 dbar(t)[a,i] g1[a,b] meson(6,0,0,0,t)[i,j] u(t)[b,j]
  - -0.5 dbar(t)[a,i] g1[a,b] meson(10,0,0,0,t)[i,j] u(t)[b,j]
  - 0.5 dbar(t)[a,i] g2[a,b] meson(9,0,0,0,t)[i,j] u(t)[b,j]
  - -0.5 dbar(t)[a,i] g2[a,b] meson(11,0,0,0,t)[i,j] u(t)[b,j]
  op18(t):
  - 0.5 dbar(t)[a,i] g14[a,b] meson(6,0,0,0,t)[i,j] u(t)[b,j]
  - -0.5 dbar(t)[a,i] g14[a,b] meson(10,0,0,0,t)[i,j] u(t)[b,j]
  - 0.5 dbar(t)[a,i] g24[a,b] meson(9,0,0,0,t)[i,j] u(t)[b,j]
  - -0.5 dbar(t)[a,i] g24[a,b] meson(11,0,0,0,t)[i,j] u(t)[b,j]
  op19(t):
  - 0.5 dbar(t)[a,i] g15[a,b] meson(6,0,0,0,t)[i,j] u(t)[b,j]
  - -0.5 dbar(t)[a,i] g15[a,b] meson(10,0,0,0,t)[i,j] u(t)[b,j]
  - 0.5 dbar(t)[a,i] g25[a,b] meson(9,0,0,0,t)[i,j] u(t)[b,j]
  - -0.5 dbar(t)[a,i] g25[a,b] meson(11,0,0,0,t)[i,j] u(t)[b,j]
  op20(t):
  - 0.5 dbar(t)[a,i] g145[a,b] meson(6,0,0,0,t)[i,j] u(t)[b,j]
  - -0.5 dbar(t)[a,i] g145[a,b] meson(10,0,0,0,t)[i,j] u(t)[b,j]
  - 0.5 dbar(t)[a,i] g245[a,b] meson(9,0,0,0,t)[i,j] u(t)[b,j]
  - -0.5 dbar(t)[a,i] g245[a,b] meson(11,0,0,0,t)[i,j] u(t)[b,j]
  op21(t):
  - 0.3872983346207417 dbar(t)[a,i] g1[a,b] meson(6,0,0,0,t)[i,j] u(t)[b,j]
  - 0.3872983346207417 dbar(t)[a,i] g1[a,b] meson(10,0,0,0,t)[i,j] u(t)[b,j]
  - 0.3872983346207417 dbar(t)[a,i] g2[a,b] meson(9,0,0,0,t)[i,j] u(t)[b,j]
  - 0.3872983346207417 dbar(t)[a,i] g2[a,b] meson(11,0,0,0,t)[i,j] u(t)[b,j]
  - 0.5163977794943222 dbar(t)[a,i] g3[a,b] meson(12,0,0,0,t)[i,j] u(t)[b,j]
  - -0.2581988897471611 dbar(t)[a,i] g3[a,b] meson(4,0,0,0,t)[i,j] u(t)[b,j]
  - -0.2581988897471611 dbar(t)[a,i] g3[a,b] meson(8,0,0,0,t)[i,j] u(t)[b,j]
  op22(t):
  - 0.3872983346207417 dbar(t)[a,i] g15[a,b] meson(6,0,0,0,t)[i,j] u(t)[b,j]
  - 0.3872983346207417 dbar(t)[a,i] g15[a,b] meson(10,0,0,0,t)[i,j] u(t)[b,j]
  - 0.3872983346207417 dbar(t)[a,i] g25[a,b] meson(9,0,0,0,t)[i,j] u(t)[b,j]
  - 0.3872983346207417 dbar(t)[a,i] g25[a,b] meson(11,0,0,0,t)[i,j] u(t)[b,j]
  - 0.5163977794943222 dbar(t)[a,i] g35[a,b] meson(12,0,0,0,t)[i,j] u(t)[b,j]
  - -0.2581988897471611 dbar(t)[a,i] g35[a,b] meson(4,0,0,0,t)[i,j] u(t)[b,j]
  - -0.2581988897471611 dbar(t)[a,i] g35[a,b] meson(8,0,0,0,t)[i,j] u(t)[b,j]
  op23(t):
  - 0.3872983346207417 dbar(t)[a,i] g145[a,b] meson(6,0,0,0,t)[i,j] u(t)[b,j]
  - 0.3872983346207417 dbar(t)[a,i] g145[a,b] meson(10,0,0,0,t)[i,j] u(t)[b,j]
  - 0.3872983346207417 dbar(t)[a,i] g245[a,b] meson(9,0,0,0,t)[i,j] u(t)[b,j]
  - 0.3872983346207417 dbar(t)[a,i] g245[a,b] meson(11,0,0,0,t)[i,j] u(t)[b,j]
  - 0.5163977794943222 dbar(t)[a,i] g345[a,b] meson(12,0,0,0,t)[i,j] u(t)[b,j]
  - -0.2581988897471611 dbar(t)[a,i] g345[a,b] meson(4,0,0,0,t)[i,j] u(t)[b,j]
  - -0.2581988897471611 dbar(t)[a,i] g345[a,b] meson(8,0,0,0,t)[i,j] u(t)[b,j]
correlators:
  mesons:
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
    - op12(t)
    - op13(t)
    - op14(t)
    - op15(t)
    - op16(t)
    - op17(t)
    - op18(t)
    - op19(t)
    - op20(t)
    - op21(t)
    - op22(t)
    - op23(t)
