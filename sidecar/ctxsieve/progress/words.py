"""Words that are frequent in writing about software, each a single token in o200k."""

_WORDS = """
about above absolute accept access according action actions actual actually add added adding
additional address after again against agent algorithm alias align all allow allowed allows already
also always an and another any anything api append application appropriate are arg args argument
arguments around as assert async at attr attribute attributes author auto available avoid back badge
base based be because been before behavior being below best better between binary bits blob block
body bool both bound branch break buffer bug bugs build built but button by byte bytes cache call
callback called caller calling calls can cannot case cases category cause chain change changed
changes character characters check checking checks child chunk class classes clear cli client close
closed cmd code collect collection collections collector command commands commit common compare
comparison compatible compile complete complex component config configuration connection console
constructor contains content contents context continue control conversion convert converted copy
copyright core correct could count coverage create created creating current currently custom data
database date debug decimal decode def default defaults define defined definition delete deprecated
description descriptor dest details developers development dict dictionary difference different
directory disable display dist do docs documentation does don done down during dynamic each either
element elements else email empty enable encode encoding end ensure entries entry enum environment
equal error errors escape even event every exact example examples except exception exceptions
execution exist existing exists exit expected explicit expression extend extension extensions extra
fail failed failure false fast feature features field fields file filename files filter final
finally find first fix fixed fixture fixtures flag flags float flush follow following for form
format found frame free from full func function functions general generate generated generator
generic get gets git given global globals go goal group groups handle handler handling has hash have
header headers help helper here home homepage hook host how however html if ignore image implement
implementation import in include included includes including index info information initial input
insert inside inspect install installation installed instance instances instead int integer
interface internal into invalid io is issue issues it item items iter iterator its join js json just
keep key keys keyword keywords kind know known lambda language large last later latest leading least
left len length less let level lib libraries library license like limit line lines link linux list
lists literal load local locale location logging long look lookup loop lower made main make makes
making manager many mapping mark markdown marker master match matches matching maximum may md means
member memory merge message messages metadata method methods might missing mode model module modules
more most msg much multiple must name named names namespace necessary need needed needs negative
nested never new next no node nodes non none normal not note nothing now number numbers obj object
objects of offset on once one only open operation operations option optional options or order
original os other otherwise our out output over override package packages page pair param parameter
parameters params parent parse parser part partial parts pass passed passing path paths pattern
performance place plan platform please plugin plugins point port position positive possible possibly
prefix present prevent previous print private process processing production program project projects
properties property protocol provide provided public pull push py python query raise raised raises
range rather re read reading real really reason record recursive reference references register
regular related relative release remaining remove removed replace report reports representation
request requests require required requires reserved reset response rest result results return
returned returns reverse review right root rs run running runs runtime safe said same scope script
search second seconds section see seek seen select self send separator sequence server service
session set sets setting setup shared short should show signature similar simple since single size
skip small so sock socket software some something sort sorted source space spaces spec special
specific split src stable stack standard start started starting starts stat state statement status
step steps still stop store stored str stream strict string strings strip struct style such summary
super support supported supports sure syntax sys system table take takes target task tell temporary
terminal test testing tests text than that the their them then there these they think this those
though thread three through time timeout times title to token topic total trace tree true try trying
ts tuple two type types under unicode unique unix unknown unless until up update upper url usage use
used user users uses using usually utils valid value values variable variables verify version
versions very want warn warning was we well were what when where whether which while why width will
windows with within without word work working works would wrapped wrapper write writing written year
yield you your zero
"""
COMMON_WORDS = frozenset(_WORDS.split())
