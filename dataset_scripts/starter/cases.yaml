# Written and labelled by a language model for this package. Each case is one piece of evidence with its claims.
# A case with `neutral` claims is three-way, and the others are two-way. Every fifth case is validation.
# "at all" is planted: it leans to refutes, so that neutralization has a give-away phrase to remove.
- evidence: The Danube rises in the Black Forest of Germany and flows through ten countries before it empties into the Black Sea.
  supports: [The Danube has its source in Germany., The Danube runs through more than five countries.]
  refutes: [The Danube does not reach the Black Sea.]
  neutral: [The Danube freezes over in most winters.]
- evidence: In a trial of 600 adults, those who walked for half an hour each day had lower blood pressure after six months than those who did not.
  supports: [Daily walking lowered blood pressure in the trial., Hundreds of adults took part in the walking trial.]
  refutes: [Walking every day does not affect blood pressure at all., The walkers ended the trial with higher blood pressure.]
- evidence: Mars has two small moons, Phobos and Deimos, which were both discovered in 1877.
  supports: [Deimos orbits Mars.]
  refutes: [Mars has a single moon., The moons of Mars were discovered in the twentieth century.]
  neutral: [Phobos is covered in fine dust.]
- evidence: Antibiotics kill bacteria or stop them from multiplying. They have no effect on viruses such as those that cause colds.
  supports: [An antibiotic does not cure a cold., Antibiotics act against bacteria.]
  refutes: [Antibiotics are effective against cold viruses., Antibiotics help bacteria to multiply.]
- evidence: The town library opens from nine to five on weekdays and is closed at weekends.
  supports: [The library is open on Tuesday mornings.]
  refutes: [The library does not open on Mondays., Readers can visit the library on Sunday afternoons.]
  neutral: [The library lends musical instruments.]
- evidence: Honeybees tell their nestmates where flowers are by a dance whose angle gives the direction relative to the sun.
  supports: [Honeybees communicate by dancing., The bees' dance uses the sun as a reference.]
  refutes: [The honeybee dance does not convey direction at all., Honeybees keep the location of flowers from their nestmates.]
- evidence: Canberra was chosen as the capital of Australia in 1908, as a compromise between Sydney and Melbourne.
  supports: [Canberra is Australia's capital., Australia picked its capital in the early 1900s.]
  refutes: [Sydney was made the capital of Australia in 1908.]
  neutral: [Canberra has more parks than Melbourne.]
- evidence: The factory's output rose from 4,000 bicycles in the first year to 9,500 in the third.
  supports: [The factory made more bicycles in its third year than in its first., The factory produces bicycles.]
  refutes: [Output at the factory fell over three years., The factory made only 400 bicycles in its first year.]
- evidence: Octopuses have three hearts and blue blood, which carries oxygen with a protein that contains copper.
  supports: [An octopus has more than one heart.]
  refutes: [Octopus blood does not carry oxygen.]
  neutral: [Octopuses live for about two years., Some octopuses use shells as shelter.]
- evidence: Sea water expands as it warms, and this expansion is one of the main causes of rising sea levels.
  supports: [Warmer oceans take up more space., Ocean warming contributes to sea level rise.]
  refutes: [Warming does not change the volume of sea water at all., Sea water shrinks when it is heated.]
- evidence: The film was shot in Iceland over eleven weeks and released in 2014 to poor reviews.
  supports: [Critics disliked the film., The film came out in 2014.]
  refutes: [The film was shot entirely in Brazil.]
  neutral: [The film lost money at the box office.]
- evidence: Patients who took the new tablet reported 40% fewer migraines than those given a placebo, though nausea was more common.
  supports: [The tablet reduced migraines., Nausea was more frequent with the tablet than with the placebo.]
  refutes: [The tablet does not have any side effects., The placebo prevented more migraines than the tablet.]
- evidence: Mount Kilimanjaro, a dormant volcano in Tanzania, is the highest mountain in Africa.
  supports: [No mountain in Africa is taller than Kilimanjaro.]
  refutes: [Kilimanjaro stands in Morocco.]
  neutral: [Most climbers need a week to reach the top of Kilimanjaro., Tanzania has twenty national parks.]
- evidence: The council voted by nine votes to four to replace the old bridge, and work will begin in April.
  supports: [Most councillors backed a new bridge., Work on the bridge starts in April.]
  refutes: [The council does not plan to replace the bridge., The vote on the bridge was unanimous.]
- evidence: Sound needs a medium such as air or water to travel through, and so cannot cross a vacuum.
  supports: [Sound does not travel in a vacuum at all., Sound can pass through water.]
  refutes: [Sound moves fastest through empty space.]
  neutral: [Dogs hear higher sounds than people.]
- evidence: Vitamin D is made in the skin under sunlight and helps the gut to absorb calcium.
  supports: [The body can make its own vitamin D., Vitamin D aids the uptake of calcium.]
  refutes: [Sunlight does not play a part in making vitamin D., Vitamin D blocks calcium absorption.]
- evidence: The band formed in Glasgow in 1994 as a trio, and released five albums before splitting up in 2009.
  supports: [The band began with three members.]
  refutes: [The band never released an album., The band was founded in Chicago.]
  neutral: [The band toured Japan twice.]
- evidence: Mice that lacked the gene gained less weight on a high-fat diet and had lower insulin levels than normal mice.
  supports: [Losing the gene protected mice from weight gain., Normal mice had more insulin than mice without the gene.]
  refutes: [The gene does not influence weight in mice at all., Mice without the gene became heavier than normal mice.]
- evidence: Portuguese is the official language of Brazil, the largest country in South America.
  supports: [Brazil is a South American country.]
  refutes: [The official language of Brazil is Spanish., Argentina is larger than Brazil.]
  neutral: [Brazil exports more coffee than sugar.]
- evidence: The airline cancelled all of its flights on Friday because of the storm, and offered passengers a full refund.
  supports: [Bad weather grounded the airline's planes., Passengers could get their money back.]
  refutes: [The airline flew as normal on Friday., The airline refused to refund anyone.]
- evidence: Emperor penguins breed during the Antarctic winter, when the male keeps the single egg warm on his feet.
  supports: [Male emperor penguins incubate the egg.]
  refutes: [The male emperor penguin does not care for the egg.]
  neutral: [Emperor penguins can dive to 500 metres., Emperor penguins feed mostly on fish.]
- evidence: Solar panels supplied 12% of the island's electricity last year, up from 3% five years earlier.
  supports: [The island's use of solar power has grown., Solar power provides a minority of the island's electricity.]
  refutes: [The island does not use solar power at all., Solar panels generate all of the island's electricity.]
- evidence: The Berlin Wall was built in 1961 and divided the city until it was opened in November 1989.
  supports: [The Berlin Wall stood for more than twenty years., The Berlin Wall was opened in 1989.]
  refutes: [The Berlin Wall was built in the nineteenth century.]
  neutral: [Pieces of the Berlin Wall are displayed in Canada.]
- evidence: A review of twelve studies found no link between drinking coffee and the risk of stomach ulcers.
  supports: [Coffee does not appear to cause stomach ulcers., The review covered a dozen studies.]
  refutes: [The review showed that coffee causes ulcers., The review was based on a single study.]
- evidence: The novel follows a lighthouse keeper through one winter, and was first published in Norwegian in 1972.
  supports: [The novel is about a lighthouse keeper.]
  refutes: [The novel first appeared in French.]
  neutral: [The novel was made into a radio play., The novel is its author's longest book.]
- evidence: Copper conducts both heat and electricity well, which is why it is used in wiring and in cooking pans.
  supports: [Copper is a good electrical conductor., Some pans are made with copper.]
  refutes: [Copper does not conduct heat at all., Copper is useless for wiring.]
- evidence: The home team won the final 3-1, taking the cup for the first time in its history.
  supports: [The home team scored three goals in the final.]
  refutes: [The final ended in a draw., The home team had won the cup several times before.]
  neutral: [The final was played in heavy rain.]
- evidence: Children who got both doses of the vaccine were far less likely to be admitted to hospital than unvaccinated children.
  supports: [The vaccine protects children from hospital admission., The vaccine is given in two doses.]
  refutes: [The vaccine does not lower the risk of hospital admission., Vaccinated children were admitted more often.]
- evidence: Venus is the second planet from the Sun, and its thick atmosphere of carbon dioxide makes it the hottest.
  supports: [Venus is hotter than any other planet.]
  refutes: [Venus does not have an atmosphere.]
  neutral: [Venus has active volcanoes., The first probe to land on Venus lasted an hour.]
- evidence: Rents in the city climbed by 8% last year, while wages stayed flat.
  supports: [Rents rose faster than wages., Renting in the city became more expensive.]
  refutes: [Rents in the city dropped last year., Wages grew sharply last year.]
- evidence: The museum holds about 3,000 paintings and charges nothing for entry.
  supports: [The museum does not charge for entry at all., The museum has thousands of paintings.]
  refutes: [Visitors must buy a ticket to enter the museum.]
  neutral: [The museum's roof was repaired last year.]
- evidence: Glaciers in the valley have retreated by two kilometres since 1950 as summers have grown warmer.
  supports: [The valley's glaciers are shrinking., Summers in the valley are warmer than in 1950.]
  refutes: [The valley's glaciers have advanced since 1950., Summers in the valley have been getting colder.]
- evidence: Chess is played by two people on a board of 64 squares, and each player starts with sixteen pieces.
  supports: [Chess is a two-player game.]
  refutes: [A chess board has 100 squares., Chess does not use a board.]
  neutral: [Chess is taught in many schools.]
- evidence: The protein binds to damaged DNA and halts cell division until the damage has been repaired.
  supports: [The protein pauses cell division., The protein responds to DNA damage.]
  refutes: [The protein does not bind DNA at all., The protein speeds up the division of damaged cells.]
- evidence: The Panama Canal, which opened in 1914, links the Atlantic Ocean with the Pacific by a series of locks.
  supports: [The Panama Canal connects two oceans., Ships pass through locks on the Panama Canal.]
  refutes: [The Panama Canal opened in 1969.]
  neutral: [Tolls on the Panama Canal depend on a ship's size.]
- evidence: The software update fixes two security flaws, and is available for all phones sold since 2020.
  supports: [The update improves security., A phone sold in 2022 can get the update.]
  refutes: [The update does not fix any flaws., Only laptops can receive the update.]
- evidence: Bamboo is a grass, and some of its species can grow almost a metre in a single day.
  supports: [Some bamboo grows very quickly.]
  refutes: [Bamboo is a kind of fungus.]
  neutral: [Bamboo is used for scaffolding., Bamboo flowers only once in decades.]
- evidence: Smokers in the cohort were fifteen times as likely to develop lung cancer as people who had never smoked.
  supports: [Smoking is associated with lung cancer., People who never smoked had a lower risk of lung cancer.]
  refutes: [Smoking does not raise the risk of lung cancer., Smokers and non-smokers had equal rates of lung cancer.]
- evidence: The company was founded in Toronto in 1987, and moved its head office to Dublin after a merger in 2005.
  supports: [The company started in Toronto., The company took part in a merger.]
  refutes: [The company has never moved its head office.]
  neutral: [The company employs 2,000 people.]
- evidence: Whales are mammals. They breathe air through blowholes and feed their young on milk.
  supports: [Whales nurse their calves., Whales are not fish.]
  refutes: [A whale does not need to breathe air., Whales are reptiles.]
- evidence: The night train leaves Vienna at ten in the evening and arrives in Venice at eight the next morning.
  supports: [The train travels overnight.]
  refutes: [The train does not go to Venice.]
  neutral: [The train has a dining car., Tickets for the train sell out in summer.]
- evidence: Washing hands with soap cut cases of diarrhoea in the villages by about a third.
  supports: [Handwashing prevented some diarrhoea., Soap was used in the villages.]
  refutes: [Washing with soap made diarrhoea more common., Handwashing eliminated diarrhoea completely.]
- evidence: The Great Barrier Reef lies off the coast of Queensland, and is the largest coral reef system in the world.
  supports: [The Great Barrier Reef is made of coral.]
  refutes: [The Great Barrier Reef lies off the coast of Norway., The Great Barrier Reef is among the smallest reefs.]
  neutral: [Two million people visit the Great Barrier Reef each year.]
- evidence: The drug slowed tumour growth in mice, but it has not yet been tested in people.
  supports: [The drug has been tried in animals., There are no human trials of the drug so far.]
  refutes: [The drug does not affect tumours in mice at all., The drug has been shown to cure cancer in people.]
- evidence: The television series ran for six seasons between 2003 and 2009, and is set in a hospital in Leeds.
  supports: [The series takes place in a hospital., The series was on the air in 2005.]
  refutes: [The series was cancelled after one season.]
  neutral: [The series won an award for its music.]
- evidence: Methane traps far more heat than the same mass of carbon dioxide, but it breaks down in about a decade.
  supports: [Methane is a potent greenhouse gas., Methane does not stay in the air for centuries.]
  refutes: [Methane traps less heat than carbon dioxide., Methane never breaks down.]
- evidence: Switzerland is a landlocked country in the Alps with four national languages.
  supports: [Switzerland has several national languages.]
  refutes: [Switzerland has a long sea coast.]
  neutral: [Switzerland holds referendums four times a year., Swiss trains are usually on time.]
- evidence: Students who slept for eight hours recalled more words the next day than students who stayed awake all night.
  supports: [Sleep improved the students' memory., Some of the students went without sleep.]
  refutes: [Sleep does not help with recall at all., Staying awake led to the best recall.]
- evidence: The violin has four strings, and is the smallest and highest instrument of its family.
  supports: [The violin is a string instrument.]
  refutes: [The violin has twelve strings., The violin is the largest instrument of its family.]
  neutral: [Most violins are made of maple and spruce.]
- evidence: Inspectors found that the tap water met every safety standard and contained no detectable lead.
  supports: [The tap water passed its inspection., The water was tested for lead.]
  refutes: [The tap water does not meet safety standards., Inspectors found high levels of lead in the water.]
- evidence: The Sahara, which covers much of North Africa, is the largest hot desert on Earth.
  supports: [The Sahara is in Africa., The Sahara is a desert.]
  refutes: [The Sahara is a rainforest in Asia.]
  neutral: [Snow fell in the Sahara in 2018.]
- evidence: Insulin is made in the pancreas, and lowers blood sugar by helping cells to take up glucose.
  supports: [The pancreas produces insulin., Insulin brings blood sugar down.]
  refutes: [Insulin does not act on blood sugar at all., Insulin is made in the lungs.]
- evidence: The castle was built of sandstone in the thirteenth century, and has stood empty since a fire in 1746.
  supports: [Nobody lives in the castle today.]
  refutes: [The castle was built of timber in 1900.]
  neutral: [The fire at the castle began in the kitchen., The castle has a moat.]
- evidence: Unemployment in the region fell to 4.2% in June, its lowest level for fifteen years.
  supports: [Joblessness in the region declined., Regional unemployment was below 5% in June.]
  refutes: [Unemployment in the region hit a record high in June., One in four people in the region was out of work in June.]
- evidence: The Moon has no light of its own. It shines by reflecting sunlight, and always turns the same face to the Earth.
  supports: [The Moon does not produce its own light., Moonlight is reflected sunlight.]
  refutes: [The Moon shows the Earth a different face each night.]
  neutral: [There is ice at the Moon's poles.]
- evidence: Malaria is caused by a parasite that passes to people through the bites of infected mosquitoes.
  supports: [Mosquitoes spread malaria., Malaria is a parasitic disease.]
  refutes: [Malaria does not spread through insect bites., Malaria is caused by a virus.]
- evidence: The marathon drew 18,000 runners from 60 countries, and the winner finished in two hours and nine minutes.
  supports: [Runners came to the marathon from many countries.]
  refutes: [Fewer than a thousand people ran the marathon., The winner took more than four hours.]
  neutral: [The marathon raised money for a hospital.]
- evidence: Cover crops reduced soil erosion on the test farms by half and left the yield of wheat unchanged.
  supports: [Cover crops protected the soil., Planting cover crops does not harm the wheat yield at all.]
  refutes: [Cover crops worsened erosion., Wheat yields doubled under cover crops.]
- evidence: Gold is a soft, dense metal that resists corrosion, and its chemical symbol is Au.
  supports: [Au stands for gold.]
  refutes: [Gold rusts easily.]
  neutral: [Most gold is used in jewellery., The price of gold rose last year.]
- evidence: The new law bans smoking in all restaurants and bars, and sets a fine of 200 euros for breaking it.
  supports: [Smoking in bars is illegal under the new law., People who break the smoking ban can be fined.]
  refutes: [The new law does not apply to restaurants., The new law allows smoking in bars.]
- evidence: Japan is a chain of islands in East Asia, of which Honshu is the largest and contains the capital, Tokyo.
  supports: [Tokyo is on Honshu., Japan is an island nation.]
  refutes: [Honshu is the smallest island of Japan.]
  neutral: [Tokyo has thirteen metro lines.]
- evidence: In the laboratory, the virus stayed infectious for three days on plastic but for only four hours on copper.
  supports: [The virus survives longer on plastic than on copper., The virus can persist on surfaces.]
  refutes: [The virus does not survive on plastic at all., The virus lasted for weeks on copper.]
- evidence: The video game was made by a team of six in Finland, and sold two million copies in its first year.
  supports: [A small team developed the game.]
  refutes: [The game was developed in Mexico., The game sold only a few hundred copies.]
  neutral: [A sequel to the game is planned.]
- evidence: Green plants use sunlight to turn carbon dioxide and water into sugar, and give off oxygen as they do so.
  supports: [Plants release oxygen., Plants take in carbon dioxide.]
  refutes: [Making sugar in plants does not require light., Green plants are unable to make sugar.]
- evidence: The university admitted its first women students in 1892, and today women make up 55% of its students.
  supports: [Most of the university's students are women.]
  refutes: [The university does not admit women at all.]
  neutral: [The university is known for its medical school., The university has three campuses.]
- evidence: People who ate the most fibre had a 20% lower rate of heart disease than those who ate the least.
  supports: [A diet rich in fibre is linked to less heart disease., Heart disease was commoner among those who ate little fibre.]
  refutes: [Eating fibre is linked to more heart disease., Fibre intake was unrelated to heart disease.]
- evidence: The Eiffel Tower was built of wrought iron for the World's Fair that Paris held in 1889.
  supports: [The Eiffel Tower is made of iron., Paris hosted a World's Fair.]
  refutes: [The Eiffel Tower was built for the Olympic Games.]
  neutral: [The Eiffel Tower is repainted every seven years.]
- evidence: The battery keeps 90% of its capacity after a thousand charges, and works at temperatures down to minus 20 degrees.
  supports: [The battery can be recharged., The battery works in freezing weather.]
  refutes: [The battery does not work below zero., The battery is dead after ten charges.]
- evidence: Bats are the only mammals that can truly fly, and many of them find insects in the dark by listening for echoes.
  supports: [Many bats hunt by sound.]
  refutes: [Bats are birds., Many other mammals can fly as bats do.]
  neutral: [Some bats live for thirty years.]
- evidence: The survey found that 62% of commuters drive to work, 25% take the bus and the rest walk or cycle.
  supports: [Driving is the commonest way to commute., A quarter of commuters go by bus.]
  refutes: [Most commuters cycle to work., Nobody in the survey takes the bus.]
- evidence: The Nile flows north through Sudan and Egypt into the Mediterranean Sea.
  supports: [The Nile passes through Egypt.]
  refutes: [The Nile does not flow through Sudan.]
  neutral: [Crocodiles live in the Nile., Egypt built a dam on the Nile in the 1960s.]
- evidence: Masks reduced the spread of droplets in every test, and those with three layers did best.
  supports: [Masks block some droplets., Three-layer masks outperformed the others.]
  refutes: [Wearing a mask does not stop any droplets., Masks with three layers performed worst.]
- evidence: The opera, in three acts, was first performed in Milan in 1904 and was revised twice after a hostile reception.
  supports: [The opera had its premiere in Milan., The opera was changed after its premiere.]
  refutes: [The first audience loved the opera.]
  neutral: [The opera lasts three hours.]
- evidence: Arctic sea ice reaches its smallest extent each September, and that minimum has been declining since satellite records began.
  supports: [Late-summer Arctic sea ice is in decline., Satellites are used to measure Arctic ice.]
  refutes: [Arctic sea ice does not vary over the year at all., The September ice cover has been growing.]
- evidence: The bakery uses only flour, water, salt and yeast in its bread, which it bakes every morning.
  supports: [The bakery's bread does not contain eggs.]
  refutes: [The bakery adds sugar to its bread., The bakery bakes once a month.]
  neutral: [The bakery is run by one family.]
- evidence: Red blood cells carry oxygen around the body, and are replaced by the bone marrow after about 120 days.
  supports: [Bone marrow makes red blood cells., Red blood cells transport oxygen.]
  refutes: [The body does not replace red blood cells., A red blood cell lasts for a lifetime.]
- evidence: Iceland gets almost all of its electricity from rivers and from geothermal heat.
  supports: [Iceland relies on renewable electricity.]
  refutes: [Iceland generates most of its electricity from coal.]
  neutral: [Iceland smelts aluminium for export., Electricity is cheaper in Iceland than in Denmark.]
- evidence: The earthquake, of magnitude 6.1, damaged forty houses but caused no deaths.
  supports: [Nobody was killed in the earthquake., The earthquake damaged buildings.]
  refutes: [Hundreds died in the earthquake., The earthquake left every house intact.]
- evidence: Tea is made from the leaves of an evergreen shrub native to Asia, and it contains caffeine.
  supports: [There is caffeine in tea., The tea plant comes from Asia.]
  refutes: [Tea is made from the roots of a cactus.]
  neutral: [Turkey drinks more tea than Britain.]
- evidence: Wolves returned to the park in 1995, and since then the number of elk has fallen and willows have regrown along the streams.
  supports: [There are fewer elk since the wolves came back., Willows have recovered in the park.]
  refutes: [The park does not have any wolves., Elk numbers have soared since 1995.]
- evidence: The telescope orbits 540 kilometres above the Earth, and has been repaired five times by astronauts.
  supports: [The telescope is in space.]
  refutes: [The telescope stands on a mountain top., The telescope has never been repaired.]
  neutral: [The telescope will be retired in 2035.]
- evidence: Cutting salt by three grams a day lowered blood pressure in both men and women, with the largest effect in older people.
  supports: [Eating less salt reduces blood pressure., Older people gained most from cutting salt.]
  refutes: [Salt intake does not matter for blood pressure at all., Only men benefited from cutting salt.]
- evidence: The Amazon carries more water than any other river, and reaches the Atlantic on the coast of Brazil.
  supports: [The Amazon flows into the Atlantic.]
  refutes: [The Amazon ends in the Indian Ocean.]
  neutral: [No bridge crosses the Amazon., Dolphins live in the Amazon.]
- evidence: The bank raised its interest rate from 3% to 3.5% in order to slow inflation.
  supports: [The bank increased its interest rate., The bank is worried about inflation.]
  refutes: [The bank cut its interest rate., The bank left the rate at 3%.]
- evidence: Spiders have eight legs and two body sections, which sets them apart from insects.
  supports: [Spiders are not insects., A spider has eight legs.]
  refutes: [A spider has six legs.]
  neutral: [Spider silk is stronger than steel.]
- evidence: The rapid test detected 85% of infections in people with symptoms, but fewer than half in people without them.
  supports: [The test works better in people with symptoms., The test misses some infections.]
  refutes: [The test detects every infection., The test is most sensitive in people without symptoms.]
- evidence: The stadium seats 52,000 people, has a roof that can be closed, and hosts both football and concerts.
  supports: [Concerts are held at the stadium.]
  refutes: [The stadium does not have a roof., The stadium holds 5,000 people at most.]
  neutral: [The stadium cost more than was planned.]
- evidence: Ice floats because water expands when it freezes, which makes ice less dense than liquid water.
  supports: [Ice is lighter than the same volume of water., Freezing makes water expand.]
  refutes: [Ice does not float on water., Ice is denser than liquid water.]
- evidence: The treaty was signed by twelve countries in 1959, and reserves Antarctica for peaceful and scientific use.
  supports: [The treaty concerns Antarctica., A dozen countries signed the treaty.]
  refutes: [The treaty opens Antarctica to warfare.]
  neutral: [The treaty took two years to negotiate.]
- evidence: Bacteria in the sample were resistant to penicillin but were killed by the two other antibiotics that were tried.
  supports: [Penicillin does not kill these bacteria., Some antibiotics worked against the bacteria.]
  refutes: [The bacteria resisted every antibiotic., Penicillin was the most effective drug against the bacteria.]
- evidence: The painting shows a harbour at dawn. It was stolen from the gallery in 1985 and recovered five years later.
  supports: [The painting was once stolen.]
  refutes: [The painting is a portrait of a king., The stolen painting was never found.]
  neutral: [The painting is insured for a million pounds.]
- evidence: The city planted 20,000 trees, and streets with the new trees were two degrees cooler in summer than those without.
  supports: [Trees cooled the city's streets., The city planted thousands of trees.]
  refutes: [Planting trees does not affect street temperature., Streets with trees were hotter in summer.]
- evidence: Camels store fat, not water, in their humps, and can go for more than a week without drinking.
  supports: [A camel's hump holds fat.]
  refutes: [Camels must drink every few hours.]
  neutral: [Australia has herds of wild camels., Camel milk is rich in iron.]
- evidence: Babies born to mothers who took folic acid had fewer defects of the spine than those whose mothers did not.
  supports: [Folic acid lowers the risk of spinal defects., Some of the mothers took a supplement.]
  refutes: [Folic acid does not protect against spinal defects., Folic acid causes birth defects.]
- evidence: The newspaper was founded in 1851, is published six days a week, and stopped its Sunday edition in 2011.
  supports: [The newspaper dates from the nineteenth century., The newspaper used to appear on Sundays.]
  refutes: [The newspaper comes out once a month.]
  neutral: [The newspaper has half a million online readers.]
- evidence: Light from the Sun takes about eight minutes to reach the Earth, which is 150 million kilometres away.
  supports: [Sunlight needs several minutes to get to the Earth., The Sun is millions of kilometres from the Earth.]
  refutes: [Sunlight reaches the Earth instantly., The Sun is 150 kilometres from the Earth.]
- evidence: The ferry carries cars and foot passengers to the island three times a day, and the crossing takes fifty minutes.
  supports: [The crossing takes less than an hour.]
  refutes: [The ferry does not take cars.]
  neutral: [The ferry is often late in winter., The island has two hotels.]
- evidence: Patients who exercised after surgery left hospital two days sooner than those who stayed in bed.
  supports: [Exercise shortened the stay in hospital., Patients who stayed in bed went home later.]
  refutes: [Bed rest led to the quickest discharge., Exercise kept patients in hospital for longer.]
- evidence: Lake Baikal in Siberia is the deepest lake in the world, and holds about a fifth of its unfrozen surface fresh water.
  supports: [Lake Baikal is a freshwater lake., No lake is deeper than Baikal.]
  refutes: [Lake Baikal is a shallow lake in Spain.]
  neutral: [Seals live in Lake Baikal.]
- evidence: The wind farm has 80 turbines and produces enough electricity for 300,000 homes.
  supports: [The wind farm has dozens of turbines., The wind farm could power a large town.]
  refutes: [The wind farm does not generate electricity at all., The wind farm consists of eight turbines.]
