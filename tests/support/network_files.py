"""`networks.confounded()` in every format, each in the less usual forms that its specification allows."""

_TWO_STATES = '<state id="a"/><state id="b"/>'
_TWO_OUTCOMES = "<OUTCOME>a</OUTCOME><OUTCOME>b</OUTCOME>"

CONFOUNDED = {
    "bif": r"""// probability ( Z ) { }
network "T" { property author me; }
variable Z { type discrete [2] { a, b }; property label = "Größe; \"z\""; property "position = (30, 40)"; }
variable "X" { type discrete[2] { "a" "b" }; }
variable Y { type discrete[2] {a,b}; } variable W { type discrete[2] {a b} }
probability (Z) { .6, .4; }
probability ("X" "Z") { table .8 .3 .2 .7; }
probability (Y | Z, X) { (b, a) .6, .4; /* ; */ default .5 .5; (a,a) .9 .1; ("b" "b") 1e-1 .9; }
probability (W | Y) { (b) .2, .8; (a) .9, .1; };
""",
    "xdsl": f"""<?xml version="1.0" encoding="ISO-8859-1"?>
<smile version="1.0" id="T">
<nodes>
<cpt id="Z">{_TWO_STATES}<probabilities>.6 .4</probabilities></cpt>
<cpt id="X">{_TWO_STATES}<parents>Z</parents>
  <probabilities>.8 .2
  .3 .7</probabilities></cpt>
<cpt id="Y">{_TWO_STATES}<parents>Z X</parents>
  <probabilities>.9 .1 .5 .5 .6 .4 .1 .9</probabilities>
</cpt>
<cpt id="W">{_TWO_STATES}<parents>Y</parents><property id="cost">3</property>
  <probabilities>.9 .1 .2 .8</probabilities>
</cpt>
</nodes>
<extensions><genie name="T"><submodel id="S">
<node id="Z"><name>Größe; &quot;z"</name><position>20 20 40 60</position></node></submodel></genie></extensions>
</smile>""",
    "xmlbif": f"""<?xml version="1.0"?>
<!DOCTYPE BIF [ <!ELEMENT NAME (#PCDATA)> <!ATTLIST VARIABLE TYPE (nature|decision|utility) "nature"> ]>
<BIF VERSION="0.3" xmlns="urn:bif"><NETWORK><NAME>T</NAME>
<VARIABLE TYPE="nature"><NAME> Z </NAME>{_TWO_OUTCOMES}
  <PROPERTY>label = <![CDATA[Größe; "z"]]></PROPERTY><PROPERTY>position = (30.0,40)</PROPERTY></VARIABLE>
<VARIABLE><NAME>X</NAME>{_TWO_OUTCOMES}</VARIABLE>
<VARIABLE><NAME>Y</NAME>{_TWO_OUTCOMES}</VARIABLE>
<variable><name>W</name><VALUE>a</VALUE><VALUE>b</VALUE></variable>
<DEFINITION><FOR>Z</FOR><TABLE>.6 <!-- .5 --> .4</TABLE></DEFINITION>
<DEFINITION><FOR>X</FOR><GIVEN>Z</GIVEN><TABLE>.8 .2 .3 .7</TABLE></DEFINITION>
<DEFINITION><GIVEN>Z</GIVEN><GIVEN>X</GIVEN><FOR>Y</FOR><TABLE>.9 .1 .5 .5 .6 .4 .1 .9</TABLE></DEFINITION>
<DEFINITION><FOR>W</FOR><GIVEN>Y</GIVEN><TABLE>.9 .1 .2 .8</TABLE></DEFINITION>
</NETWORK></BIF>""",
    "net": r"""% node V { "
net { node_size = (80 40); HR_Desc = "100% {;}"; }
discrete node Z { label = "Größe; \"z\""; position = (30 40); states = ("a" "b"); }
node X { states = ("a""b"); }
node Y { subtype = boolean; states = ("" ""); }
node W { states = ("a" "b"); }
potential (Z) { data = (.6 .4); experience = 12; }
potential (X | Z) { experience = (5 7); data = (.8 .2 .3 .7); }
potential (Y | Z X) { data = (((.9 .1)  % 1 1
  (.5 .5)) ((.6 .4) (.1 .9))); }
potential (W|Y) { data = ((.9 .1) (.2 .8)); }
""",
    "dne": r"""// ~->[DNET-1]->~
bnet T {
visual V1 { nodefont = font {shape= "Arial"; size= 10;}; };
define node Two { kind = NATURE; discrete = TRUE; states = (a, b); };
node Z (Two) { parents = (); probs = (.6, .4); belief = (.5, .5); title = "Größe; \
    \"z\""; visual V1 { center = (30, 40); link 1 { path = ((1, 2), (3, 4)); }; }; };
node X { numstates = 2; parents = (Z); probs = (.8, .2, // a
    .3, .7); };
node Y { discrete = TRUE; levels = (0, 1); parents = (Z, X);
    probs = (((.9, .1), (.5, .5)), ((.6, .4), (.1, .9))); };
node W (Two) { parents = (Y); probs = ((.9), (.2)); };
};
""",
    "dsc": r"""belief network "T"
node Z { name: "Größe; \"z\""; type: discrete[2] = { "a", "b" }; position: (30, 40); cost: fix = 2, observe = 1; }
node X { type : discrete [ 2 ] = { "a", "b" }; }
node Y { type : discrete [ 2 ] = { "1", "0" }; }
node W { type : discrete [ 2 ] = { "a", "b" }; }
probability (Z) { .6, .4; }
probability (X | Z) { (1) : .3, .7; default : .8, .2; }
probability (W | Y) { (0): .9, .1; (1): .2, .8; }
probability (Y | Z, X) { (0, 0): .9, .1; (1, 0): .6, .4; (0, 1): .5, .5; (1, 1): .1, .9; }
partitions { node Y { level 0 parent Z, level 1 state 0 } }
""",
    "uai": """BAYES
4
2 2 2 2
4
1 0
3 0 1 2
2 0 1
2 2 3
2 .6 .4
8 .9 .1 .5 .5 .6 .4 .1 .9
4 .8 .2 .3 .7
4 .9 .1 .2 .8
""",
}
